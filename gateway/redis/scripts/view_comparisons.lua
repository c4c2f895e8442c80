-- How many copies for shadows have been compared since a time, and how many were skipped.
local first = redis.call('XRANGE', KEYS[1], ARGV[1], '+', 'COUNT', 1)[1]
if not first then
  return {0, 0}
end

local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
local skipped = last[2][4] + last[2][6] - first[2][4]
return {last[2][2] + 1 - first[2][2] - skipped, skipped}
