-- Gives a slot back, unless it has gone to another instance together with its job. While others
-- wait, it is held from the worse priorities for a moment, since the job's checker or the next job
-- may be about to ask for it.
local slots, waiters, capped = unpack(KEYS)
local instance, holder, backend, priority, hold_ms = unpack(ARGV)

if redis.call('HGET', slots, holder) ~= instance then
  return
end
redis.call('HDEL', slots, holder)
redis.call('SREM', capped, backend .. ' ' .. holder)
if priority ~= '' and redis.call('EXISTS', waiters) == 1 then
  local clock = redis.call('TIME')
  local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
  redis.call('HSET', waiters, holder,
    cjson.encode({freedBy = instance, ends = now + hold_ms, priority = tonumber(priority)}))
end
