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
    /// It comes from a site that we saw, not from a report's word.
    Seen = 24,
}

/// The effects that have kinds of access. Each has a bit for its two kinds, and one for a report that does not say.
const WITH_ACCESS: [(Effect, u32); 3] = [(Effect::Fs, 36), (Effect::Db, 39), (Effect::Net, 42)];
/// The classes of inbound hosts, then those of outbound ones.
const NET_CLASSES: u32 = 45;
const REASONS: u32 = 51;

impl Facts {
    pub(crate) const NONE: Facts = Facts(0);
    /// A report has `Unknown` here, but not the reasons for it.
    pub(crate) const REASONS_MISSING: Facts = Facts(1 << 57);
    /// A report has `Net` here, but no `netClass`.
    pub(crate) const NET_CLASS_MISSING: Facts = Facts(1 << 58);
    /// A file operation of an unknown kind.
    const VAGUE_FILE: Facts = Facts(1 << 59);
    /// Some destination is known.
    pub(crate) const LOCATED: Facts = Facts(1 << 60);
    /// A report has an effect here that is not of our vocabulary.
    pub(crate) const FOREIGN: Facts = Facts(1 << 61);
    pub(crate) const ANY_REASON: Facts = Facts(0b11_1111 << REASONS);
    const ANY_NET_CLASS: Facts = Facts(0b11_1111 << NET_CLASSES);

    pub(crate) fn on(plane: Plane, marks: impl Into<EffectSet>) -> Facts {
        Facts(u64::from(marks.into().bits()) << plane as u32)
    }

    pub(crate) fn effect(marks: impl Into<EffectSet>) -> Facts {
        Facts::on(Plane::Effects, marks)
    }

    fn access_bits(effect: Effect, bits: u64) -> Facts {
        WITH_ACCESS.iter().find(|row| row.0 == effect).map_or(Facts::NONE, |(_, start)| Facts(bits << start))
    }

    /// An operation of this kind; `None` is one that may be of either.
    pub(crate) fn access(effect: Effect, access: Option<Access>) -> Facts {
        match effect.accesses().iter().position(|&kind| Some(kind) == access) {
            Some(at) => Facts::access_bits(effect, 1 << at),
            None => Facts::access_bits(effect, 0b11) | Facts::VAGUE_FILE.when(effect == Effect::Fs),
        }
    }

    /// The operations that may be of this kind.
    pub(crate) fn possibly(effect: Effect, access: Access) -> Facts {
        Facts::access(effect, Some(access))
    }

    /// The database operations that read or write, as connecting and committing do not.
    pub(crate) fn query() -> Facts {
        Facts::access(Effect::Db, None)
    }

    /// A report has `effect` here, and its engine does not tell the kinds of access apart.
    pub(crate) fn access_missing(effect: Effect) -> Facts {
        Facts::access_bits(effect, 0b100)
    }

    pub(crate) fn reason(class: ReasonClass) -> Facts {
        Facts(1 << (REASONS + class as u32))
    }

    /// A host of this class, in one direction or with `None` in both.
    pub(crate) fn net_class(class: NetClass, direction: Option<Access>) -> Facts {
        let inbound = Facts(1 << (NET_CLASSES + class as u32));
        let outbound = Facts(inbound.0 << NetClass::ALL.len());
        inbound.when(direction != Some(Access::Out)) | outbound.when(direction != Some(Access::In))
    }

    /// Every bit that says something about one of `marks`.
    pub(crate) fn about(marks: impl Into<EffectSet>) -> Facts {
        let marks = marks.into();
        let planes = [Plane::Effects, Plane::Incomplete, Plane::Seen];
        let details = [
            (Mark::Effect(Effect::Fs), Facts::access_bits(Effect::Fs, 0b111) | Self::VAGUE_FILE),
            (Mark::Effect(Effect::Db), Facts::access_bits(Effect::Db, 0b111)),
            (Mark::Effect(Effect::Net), Facts::access_bits(Effect::Net, 0b111)),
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
            facts |= Facts::LOCATED.when(site.literals != 0);
        }
        let access = site.access();
        match effect {
            // Connecting, or a step of a transaction.
            Effect::Db if access.is_none() && site.literals == 0 && !site.is_opaque() => facts,
            Effect::Net => {
                let hosts = graph.literals_of(site).flat_map(|host| graph.concealed.reveal(effect, host));
                let classes = hosts.map(|host| Facts::net_class(host::classify(host, partners), access));
                let unknown = Facts::net_class(NetClass::UnknownHost, access).when(site.is_opaque());
                facts | Facts::access(effect, access) | classes.collect() | unknown
            }
            _ => facts | Facts::access(effect, access),
        }
    }

    /// Adds what holds only once a function's facts are all in: `Net` with no host at all is
    /// `unknown-host`.
    pub(crate) fn settled(self) -> Facts {
        let hostless = self.has(Effect::Net) && !self.meets(Self::ANY_NET_CLASS | Self::NET_CLASS_MISSING);
        self | Facts::net_class(NetClass::UnknownHost, None).when(hostless)
    }

    /// A function's `Net` in one direction alone.
    pub(crate) fn toward(self, direction: Access) -> Facts {
        let way = Facts::possibly(Effect::Net, direction);
        let classes: Facts = NetClass::ALL.into_iter().map(|class| Facts::net_class(class, Some(direction))).collect();
        (self & (Facts::effect(Effect::Net) | way | classes | Self::NET_CLASS_MISSING)).settled().when(self.meets(way))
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

    /// The kinds of access that `effect` may have. For files it is empty if any operation is of an unknown kind.
    pub(crate) fn accesses(self, effect: Effect) -> Vec<Access> {
        let is_told = effect != Effect::Fs || !self.meets(Self::VAGUE_FILE);
        effect.accesses().iter().copied().filter(|&kind| is_told && self.meets(Facts::possibly(effect, kind))).collect()
    }

    /// Of `Db` and `Fs`, those that may write. So may what a report does not say the kind of.
    pub(crate) fn written(self) -> EffectSet {
        let writes =
            |&effect: &Effect| self.meets(Facts::possibly(effect, Access::Write) | Facts::access_missing(effect));
        [Effect::Db, Effect::Fs].into_iter().filter(writes).map(Mark::from).collect()
    }

    pub(crate) fn reasons(self) -> Vec<ReasonClass> {
        ReasonClass::ALL.into_iter().filter(|&class| self.meets(Facts::reason(class))).collect()
    }

    pub(crate) fn net_classes(self) -> Vec<NetClass> {
        NetClass::ALL.into_iter().filter(|&class| self.meets(Facts::net_class(class, None))).collect()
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
