// Generic, closure-heavy code over much of the standard library, so that inlining goes deep.
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::mpsc;

struct Mixer(u64);

impl Mixer {
    #[inline(always)]
    fn step(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).rotate_left(17) ^ 99; // STEP
        self.0
    }

    #[inline(never)]
    fn churn(&mut self, rounds: usize) -> u64 {
        let mut sum = 0;
        for _ in 0..rounds {
            sum ^= self.step(); // CHURN
        }
        sum
    }
}

fn tally<T: Clone + Debug + Hash + Ord + Send + 'static>(mut items: Vec<T>) -> String {
    items.sort();
    let mut counts: HashMap<T, usize> = HashMap::new();
    items.iter().for_each(|item| *counts.entry(item.clone()).or_default() += 1);
    let mut ordered: BTreeMap<_, _> = counts.into_iter().collect();
    ordered.remove(&items[0]);
    let heap: BinaryHeap<_> = ordered.into_iter().map(|(item, count)| (count, item)).collect();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || heap.into_iter().for_each(|top| sender.send(top).unwrap()));
    format!("{:?}", receiver.iter().collect::<VecDeque<_>>())
}

fn main() {
    let mut mixer = Mixer(std::env::args().count() as u64);
    let rounds = mixer.0 as usize * 100;
    let numbers: Vec<u64> = (0..rounds).map(|each| mixer.churn(each)).collect();
    let words = tally(numbers.iter().map(|number| number.to_string()).collect());
    println!("{}", words.len() + tally(numbers).len());
}
