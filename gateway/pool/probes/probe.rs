// A probe: a program of known output.
use std::io::Read;

fn main() {
    let mut input = Vec::new();

    std::io::stdin().read_to_end(&mut input).unwrap();
    println!("{}", input.iter().map(|&c| u64::from(c)).sum::<u64>());
}
