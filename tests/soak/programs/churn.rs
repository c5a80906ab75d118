//! Threads with small stacks and signal stacks of their own, unwinding, and child processes.
use std::{collections::BTreeMap, panic, process::Command, thread};

fn work(mut seed: u64) -> usize {
    let mut table = BTreeMap::new();
    let mut sum = 0;
    for i in 0..80_000 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        table.insert(seed >> 54, vec![0u8; (seed >> 56) as usize]);
        if i % 16 == 0 {
            sum += panic::catch_unwind(|| table[&(seed >> 53)].len()).unwrap_or(7);
        }
    }
    sum
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    for round in 0..8u64 {
        let start = |i: u64| thread::Builder::new().stack_size(64 << 10).spawn(move || work(round * 4 + i));
        let threads: Vec<_> = (0..4).map(start).collect();
        println!("{:?}", Command::new("sh").args(["-c", "exit 3"]).status());
        for thread in threads {
            println!("{}", thread.unwrap().join().unwrap());
        }
    }
}
