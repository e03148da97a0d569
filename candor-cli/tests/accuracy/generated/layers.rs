//! The table of layers, and random stacks of them.

use fastrand::Rng;

/// The sort of a whole program, and of the effect at the bottom of one.
const STATEMENT: &str = "run";

/// A stack grows freely to at most this height, and then takes the shortest way to its end.
const MAX_FREE_LAYERS: usize = 7;

pub struct Layer {
    pub name: &'static str,
    sort: &'static str,
    /// The sort of the layer that goes inside it.
    pub hole: &'static str,
    pub expression: &'static str,
    pub items: String,
}

pub struct Layers(pub Vec<Layer>);

impl Layers {
    /// The layers that Rust 1.`minor` can compile.
    pub fn new(minor: u32) -> Self {
        let mut lines =
            include_str!("layers.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        let mut layers = Vec::new();
        while let Some(line) = lines.next() {
            let items: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' '))).collect();
            let (head, expression) = line.split_once(": ").unwrap();
            let (sort, name) = head.split_once(' ').unwrap();
            let (name, since) = name.split_once('/').unwrap_or((name, "0"));
            let hole = items.iter().chain([&expression]).find_map(|text| text.split_once('@')).unwrap().1;
            let hole = hole.split(|letter: char| !letter.is_alphabetic()).next().unwrap();
            if since.parse::<u32>().unwrap() <= minor {
                layers.push(Layer { name, sort, hole, expression, items: items.join("\n") });
            }
        }
        Self(layers)
    }

    /// A stack, outermost layer first. Consecutive numbers take in every layer in turn.
    pub fn stack(&self, number: usize, rng: &mut Rng) -> Vec<&Layer> {
        let height = rng.usize(..=MAX_FREE_LAYERS);
        let (above, mut stack) = (rng.usize(..=height), vec![&self.0[number % self.0.len()]]);
        let mut pick = |fits: &dyn Fn(&Layer) -> bool| {
            rng.choice(self.0.iter().filter(|layer| fits(layer)).collect::<Vec<_>>()).unwrap()
        };
        while stack.len() <= above || stack[0].sort != STATEMENT {
            let (sort, free) = (stack[0].sort, stack.len() <= above);
            stack.insert(0, pick(&|layer| layer.hole == sort && (free || layer.sort == STATEMENT)));
        }
        loop {
            let (sort, free) = (stack[stack.len() - 1].hole, stack.len() <= height);
            if sort == STATEMENT && !free {
                return stack;
            }
            stack.push(pick(&|layer| layer.sort == sort && (free || layer.hole == STATEMENT)));
        }
    }
}
