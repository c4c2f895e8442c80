// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
const [how, size] = require("fs").readFileSync(0, "utf8").split(" ");
const mib = Number(size), kept = [];
const down = (levels) => (levels ? down(levels - 1) + 1 : 0);

function make() {
    if (how === "blocks") return new Array(1 << 17).fill(0.5);
    if (how === "buffers") return new Uint8Array(1 << 20).fill(1);
    let head = null;
    for (let i = 0; i < (1 << 20) / 40; i++) head = { next: head, i };
    return head;
}

if (how === "deep") down(mib);
else if (how === "array") kept.push(new Uint8Array(mib * 2 ** 20).fill(1));
else for (let i = 0; i < 4 * mib; i++) kept[i % mib] = make();
console.log("ok");
