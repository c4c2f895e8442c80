-- Gives an instance a slot, unless all are held or owed to instances that have waited longer. A job
-- that must run alone needs them all, and `alone` names it for as long as it holds its slot.
local slots, waiters, alone, job = unpack(KEYS)
local instance, holder, limit, is_due, is_alone, patience_ms, keep_ms = unpack(ARGV)

if job and redis.call('EXISTS', job) == 1 and redis.call('HGET', job, 'owner') ~= instance then
  return 'foreign'
end

if is_due == '0' and redis.call('HEXISTS', slots, holder) == 0 then
  local clock = redis.call('TIME')
  local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

  -- A waiter keeps its place for as long as it keeps asking.
  local waiting = {}
  local entries = redis.call('HGETALL', waiters)
  for i = 1, #entries, 2 do
    local waiter = cjson.decode(entries[i + 1])
    waiting[entries[i]] = now - waiter.asked < tonumber(patience_ms) and waiter or nil
  end
  local mine, ahead = waiting[instance] and waiting[instance].since or now, 0
  for _, waiter in pairs(waiting) do
    ahead = ahead + (waiter.since < mine and (waiter.wants or 1) or 0)
  end

  local wants = is_alone == '1' and tonumber(limit) or 1
  local lone_holder = redis.call('GET', alone)
  if redis.call('HLEN', slots) + ahead + wants > tonumber(limit) or
      (lone_holder and redis.call('HEXISTS', slots, lone_holder) == 1) then
    redis.call('HSET', waiters, instance, cjson.encode({since = mine, asked = now, wants = wants}))
    redis.call('PEXPIRE', waiters, patience_ms)
    return 'refused'
  end
end

redis.call('HSET', slots, holder, instance)
redis.call('PEXPIRE', slots, keep_ms)
redis.call('HDEL', waiters, instance)
if is_alone == '1' then
  redis.call('SET', alone, holder, 'PX', keep_ms)
end
return 'granted'
