//! Two threads that spend much of their time in libc: allocating, copying and comparing.
use std::{collections::BTreeMap, thread};

#[inline(never)]
fn fill(mut seed: u64) -> usize {
    let mut table = BTreeMap::new();
    for _ in 0..20_000 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        table.insert(seed >> 54, vec![1u8; (seed >> 54) as usize].clone());
    }
    table.len()
}

#[inline(never)]
fn order(count: u64) -> usize {
    let mut words: Vec<String> = (0..count).map(|i| (i * 7919 % 10007).to_string()).collect();
    words.sort();
    words[0].len()
}

fn main() {
    let filler = thread::spawn(|| (0..400).map(fill).sum::<usize>());
    let ordered: usize = (20_000..20_400).map(order).sum();
    println!("{} {}", ordered, filler.join().unwrap());
}
