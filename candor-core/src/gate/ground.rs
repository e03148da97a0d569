//! Which analysis each rule is judged in: the program, the service with its routes, or either without some ports.

use super::Unevaluated;
use super::waivers::View;
use crate::Analysis;
use crate::policy::{Policy, Rule};

impl Analysis {
    /// The analysis that `rule` is judged in, or what reports lack for that.
    pub(super) fn ground(&self, rule: &Rule) -> Result<&Analysis, &'static str> {
        match (self.is_from_reports(), rule.is_of_routes()) {
            (true, true) => Err("it needs routes, which reports do not hold; gate a scan instead"),
            (true, false) if !rule.via.is_empty() => {
                Err("`except via` needs the kinds of calls, which reports do not hold; gate a scan instead")
            }
            (_, true) => Ok(self.service().without_ports(&rule.via)),
            (_, false) => Ok(self.without_ports(&rule.via)),
        }
    }

    /// Why `rule` cannot be judged here, if there is no analysis for it.
    pub(super) fn without_ground(&self, rule: &Rule) -> Option<Unevaluated> {
        self.ground(rule).err().map(|why| Unevaluated::new(rule, why))
    }
}

impl<'a> View<'a> {
    /// Calls `judge` once for each analysis that some of the rules are judged in, with its view and those rules.
    pub(super) fn each_ground(&self, policy: &'a Policy, mut judge: impl FnMut(&View<'a>, &[&'a Rule])) {
        let mut grounds = vec![(self.analysis, Vec::new())];
        for rule in &policy.rules {
            let Ok(ground) = self.analysis.ground(rule) else { continue };
            match grounds.iter_mut().find(|(known, _)| std::ptr::eq(*known, ground)) {
                Some((_, rules)) => rules.push(rule),
                None => grounds.push((ground, vec![rule])),
            }
        }
        judge(self, &grounds[0].1);
        grounds[1..].iter().for_each(|(ground, rules)| judge(&View::new(ground, self.policy), rules));
    }
}
