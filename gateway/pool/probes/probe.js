// A probe: a program of known output.
let sum = 0;

process.stdin.on("data", (bytes) => bytes.forEach((c) => (sum += c)));
process.stdin.on("end", () => console.log(String(sum)));
