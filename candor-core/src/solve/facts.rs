//! Everything about a node that fits in bits, so that one pass over the graph carries it all.

use std::collections::BTreeSet;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::graph::{CallGraph, SiteRecord};
use crate::surface::host;
use crate::{Access, Effect, EffectSet, Mark, NetClass, ReasonClass};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts(u64);

/// A run of bits with one for each member of an [`EffectSet`].
#[derive(Clone, Copy)]
pub(crate) enum Plane {
    Effects = 0,
    /// Some destination is not known.
    Incomplete = 12,
    /// Some destination is known.
    Located = 24,
    /// It comes from a site that we saw, not from a report's word.
    Seen = 36,
}

const ACCESS: u32 = 48;
const REASONS: u32 = 51;
const NET_CLASSES: u32 = 58;

impl Facts {
    pub(crate) const NONE: Facts = Facts(0);
    /// A report has `Unknown` here, but not the reasons for it.
    pub(crate) const REASONS_MISSING: Facts = Facts(1 << 57);
    /// A report has `Net` here, but no `netClass`.
    pub(crate) const NET_CLASS_MISSING: Facts = Facts(1 << 61);
    /// A report has `Fs` here, and its engine does not tell reads from writes.
    pub(crate) const ACCESS_MISSING: Facts = Facts(1 << 62);
    /// A report has an effect here that is not of our vocabulary.
    pub(crate) const FOREIGN: Facts = Facts(1 << 63);
    const ANY_ACCESS: Facts = Facts(0b111 << ACCESS);
    pub(crate) const ANY_REASON: Facts = Facts(0b11_1111 << REASONS);
    const ANY_NET_CLASS: Facts = Facts(0b111 << NET_CLASSES);

    pub(crate) fn on(plane: Plane, marks: impl Into<EffectSet>) -> Facts {
        Facts(u64::from(marks.into().bits()) << plane as u32)
    }

    pub(crate) fn effect(marks: impl Into<EffectSet>) -> Facts {
        Facts::on(Plane::Effects, marks)
    }

    /// A file operation; `None` is one that may read or write.
    pub(crate) fn access(access: Option<Access>) -> Facts {
        Facts(1 << (ACCESS + access.map_or(2, |access| access as u32)))
    }

    /// The file operations that may be of this kind.
    pub(crate) fn possibly(access: Access) -> Facts {
        Facts::access(Some(access)) | Facts::access(None)
    }

    pub(crate) fn reason(class: ReasonClass) -> Facts {
        Facts(1 << (REASONS + class as u32))
    }

    pub(crate) fn net_class(class: NetClass) -> Facts {
        Facts(1 << (NET_CLASSES + class as u32))
    }

    /// Every bit that says something about one of `marks`.
    pub(crate) fn about(marks: impl Into<EffectSet>) -> Facts {
        let marks = marks.into();
        let planes = [Plane::Effects, Plane::Incomplete, Plane::Located, Plane::Seen];
        let details = [
            (Mark::Effect(Effect::Fs), Self::ANY_ACCESS | Self::ACCESS_MISSING),
            (Mark::Effect(Effect::Net), Self::ANY_NET_CLASS | Self::NET_CLASS_MISSING),
            (Mark::Unknown, Self::ANY_REASON | Self::REASONS_MISSING),
        ];
        let details = details.into_iter().filter(|&(mark, _)| marks.contains(mark));
        planes.map(|plane| Facts::on(plane, marks)).into_iter().chain(details.map(|(_, bits)| bits)).collect()
    }

    pub(crate) fn of_site(graph: &CallGraph, site: &SiteRecord, partners: &BTreeSet<String>) -> Facts {
        let mark = site.mark();
        let mut facts = Facts::effect(mark) | Facts::on(Plane::Seen, mark).when(!site.is(SiteRecord::INHERITED));
        let Mark::Effect(effect) = mark else {
            return facts | Facts::reason(ReasonClass::of(graph.text(site.why)));
        };
        if effect.surface() == Some(effect) {
            facts |= Facts::on(Plane::Incomplete, effect).when(site.is_opaque());
            facts |= Facts::on(Plane::Located, effect).when(site.literals != 0);
        }
        match effect {
            Effect::Fs => facts | Facts::access(site.access()),
            Effect::Net => {
                let hosts = graph.literals_of(site).flat_map(|host| graph.concealed.reveal(effect, host));
                let classes = hosts.map(|host| Facts::net_class(host::classify(host, partners)));
                facts | classes.collect() | Facts::net_class(NetClass::UnknownHost).when(site.is_opaque())
            }
            _ => facts,
        }
    }

    /// Adds what holds only once a function's facts are all in: `Net` with no host at all is
    /// `unknown-host`.
    pub(crate) fn settled(self) -> Facts {
        let hostless = self.has(Effect::Net) && !self.meets(Self::ANY_NET_CLASS | Self::NET_CLASS_MISSING);
        self | Facts::net_class(NetClass::UnknownHost).when(hostless)
    }

    pub(crate) fn when(self, condition: bool) -> Facts {
        if condition { self } else { Facts::NONE }
    }

    pub(crate) fn meets(self, other: Facts) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn plane(self, plane: Plane) -> EffectSet {
        EffectSet::from_bits((self.0 >> plane as u32) as u16)
    }

    pub(crate) fn effects(self) -> EffectSet {
        self.plane(Plane::Effects)
    }

    pub(crate) fn has(self, mark: impl Into<Mark>) -> bool {
        self.effects().contains(mark)
    }

    /// The kinds of file access; empty if any operation is of an unknown kind.
    pub(crate) fn accesses(self) -> Vec<Access> {
        let certain = !self.meets(Facts::access(None));
        [Access::Read, Access::Write].into_iter().filter(|&a| certain && self.meets(Facts::access(Some(a)))).collect()
    }

    pub(crate) fn reasons(self) -> Vec<ReasonClass> {
        ReasonClass::ALL.into_iter().filter(|&class| self.meets(Facts::reason(class))).collect()
    }

    pub(crate) fn net_classes(self) -> Vec<NetClass> {
        NetClass::ALL.into_iter().filter(|&class| self.meets(Facts::net_class(class))).collect()
    }
}

impl FromIterator<Facts> for Facts {
    fn from_iter<I: IntoIterator<Item = Facts>>(all: I) -> Facts {
        all.into_iter().fold(Facts::NONE, BitOr::bitor)
    }
}

impl BitOr for Facts {
    type Output = Facts;

    fn bitor(self, other: Facts) -> Facts {
        Facts(self.0 | other.0)
    }
}

impl BitOrAssign for Facts {
    fn bitor_assign(&mut self, other: Facts) {
        self.0 |= other.0;
    }
}

impl BitAnd for Facts {
    type Output = Facts;

    fn bitand(self, other: Facts) -> Facts {
        Facts(self.0 & other.0)
    }
}

impl Sub for Facts {
    type Output = Facts;

    fn sub(self, other: Facts) -> Facts {
        Facts(self.0 & !other.0)
    }
}
