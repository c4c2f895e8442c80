-- Removes some of what is beyond `jobs.history` or `jobs.history_size`. Answers 1 if more may be.
-- Age is told by whichever clock is behind, so that one wrong clock erases nothing.
local history_ms, max_bytes, gateway_now = unpack(ARGV, 2)
local oldest_kept = math.max(math.min(redis_now(), tonumber(gateway_now)) - history_ms, 0)
local STEP = 200

local erased = 0
local oldest = redis.call('ZRANGE', finished, 0, STEP - 1, 'WITHSCORES')
for i = 1, #oldest, 2 do
  if tonumber(oldest[i + 1]) < oldest_kept or redis.call('EXISTS', ns .. 'history:' .. oldest[i]) == 0 then
    erase(oldest[i])
    erased = erased + 1
  end
end
if tonumber(redis.call('HGET', totals, 'keptSince') or oldest_kept) < oldest_kept then
  redis.call('HDEL', totals, 'keptSince')
end

local journal, dropped = ns .. 'journal', 0
for _, entry in ipairs(redis.call('XRANGE', journal, '-', oldest_kept, 'COUNT', STEP)) do
  dropped = dropped + (typed(redis.pcall('XDEL', journal, entry[1]), 'number') or 0)
end
prolong_index(history_ms)
return (keep_within(max_bytes, STEP) or erased == STEP or dropped == STEP) and 1 or 0
