// What the page shows is in its address, after the #, so that every view can be linked to.

const parameters = () => new URLSearchParams(location.hash.slice(1));

export const inAddress = (name) => parameters().get(name);

// The present address with some changes. An empty value removes a name.
export function addressWith(changes) {
  const all = parameters();

  for (const [name, value] of Object.entries(changes))
    if (value) all.set(name, value);
    else all.delete(name);
  return `#${all}`;
}

const HOUR_MS = 3600e3;

export const RANGES = {
  "15m": HOUR_MS / 4, "1h": HOUR_MS, "6h": 6 * HOUR_MS,
  "24h": 24 * HOUR_MS, "7d": 7 * 24 * HOUR_MS, "90d": 90 * 24 * HOUR_MS,
};

export const chosenRange = () =>
  (Object.hasOwn(RANGES, inAddress("range")) ? inAddress("range") : "15m");
