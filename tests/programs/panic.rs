// Panics through traced frames that own values: caught, in a thread, and finally for good.
struct Noisy(u32);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

#[inline(never)]
#[no_mangle]
pub fn descend(depth: u32) -> u32 {
    let noisy = Noisy(depth);
    if depth == 0 {
        panic!("reached the bottom");
    }
    descend(depth - 1) + noisy.0
}

fn main() {
    let depth = std::env::args().count() as u32 + 3;
    println!("{}", std::panic::catch_unwind(|| descend(depth)).is_err());
    println!("{}", std::thread::spawn(move || descend(depth)).join().is_err());
    descend(depth);
}
