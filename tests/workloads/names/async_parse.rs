// Spends its time in the body of an async function.
use std::future::Future;
use std::task::{Context, RawWaker, RawWakerVTable, Waker};

mod svc {
    pub async fn parse(count: u64) -> usize {
        let mut size = 0;
        for i in 0..count {
            size += format!("{}", i).len();
        }
        size
    }
}

fn raw_waker() -> RawWaker {
    static TABLE: RawWakerVTable = RawWakerVTable::new(|_| raw_waker(), |_| (), |_| (), |_| ());
    RawWaker::new(std::ptr::null(), &TABLE)
}

fn main() {
    let waker = unsafe { Waker::from_raw(raw_waker()) };
    let mut future = Box::pin(svc::parse(3_000_000));
    println!("{:?}", future.as_mut().poll(&mut Context::from_waker(&waker)));
}
