-- Gives an instance a slot, unless all are held or owed to instances that have waited longer.
local slots, waiters, job = unpack(KEYS)
local instance, holder, limit, is_due, patience_ms, keep_ms = unpack(ARGV)

if job and redis.call('EXISTS', job) == 1 and redis.call('HGET', job, 'owner') ~= instance then
  return 'foreign'
end

if is_due == '0' and redis.call('HEXISTS', slots, holder) == 0 then
  local clock = redis.call('TIME')
  local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

  -- A waiter keeps its place for as long as it keeps asking.
  local since = {}
  local entries = redis.call('HGETALL', waiters)
  for i = 1, #entries, 2 do
    local waiter = cjson.decode(entries[i + 1])
    since[entries[i]] = now - waiter.asked < tonumber(patience_ms) and waiter.since or nil
  end
  local mine, ahead = since[instance] or now, 0
  for _, theirs in pairs(since) do
    ahead = ahead + (theirs < mine and 1 or 0)
  end

  if redis.call('HLEN', slots) + ahead >= tonumber(limit) then
    redis.call('HSET', waiters, instance, cjson.encode({since = mine, asked = now}))
    redis.call('PEXPIRE', waiters, patience_ms)
    return 'refused'
  end
end

redis.call('HSET', slots, holder, instance)
redis.call('PEXPIRE', slots, keep_ms)
redis.call('HDEL', waiters, instance)
return 'granted'
