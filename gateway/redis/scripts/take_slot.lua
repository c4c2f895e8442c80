-- Gives an instance a slot, unless all are held or owed to those before it in the line: a better
-- priority first, and then the longer wait. A probe has no priority, so only its wait counts. A job
-- that must run alone needs all slots, and `alone` names it for as long as it holds its own.
local slots, waiters, alone, capped, job = unpack(KEYS)
local instance, holder, limit, is_due, is_alone, is_spare, patience_ms, keep_ms, priority, cap,
  backend, slots_prefix = unpack(ARGV)
priority, cap = tonumber(priority), tonumber(cap)
local place = priority and instance or instance .. '/probe'

if job and redis.call('EXISTS', job) == 1 and redis.call('HGET', job, 'owner') ~= instance then
  return 'foreign'
end

-- Not every way of freeing a slot tells the set.
local function is_at_cap()
  if cap == 0 or redis.call('SCARD', capped) < cap then
    return false
  end
  for _, entry in ipairs(redis.call('SMEMBERS', capped)) do
    local its_backend, its_holder = string.match(entry, '^(%S+) (.*)')
    if redis.call('HEXISTS', slots_prefix .. its_backend, its_holder) == 0 then
      redis.call('SREM', capped, entry)
    end
  end
  return redis.call('SCARD', capped) >= cap
end

local own_hold
if is_due == '0' and redis.call('HEXISTS', slots, holder) == 0 then
  if is_at_cap() then
    redis.call('HDEL', waiters, place)
    return 'refused'
  end
  local clock = redis.call('TIME')
  local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

  -- A waiter keeps its place for as long as it keeps asking.
  local waiting = {}
  local entries = redis.call('HGETALL', waiters)
  for i = 1, #entries, 2 do
    local waiter = cjson.decode(entries[i + 1])
    if now < (waiter.ends or waiter.asked + patience_ms) then
      waiting[entries[i]] = waiter
    else
      redis.call('HDEL', waiters, entries[i])
    end
  end

  local mine = is_spare == '1' and math.huge or waiting[place] and waiting[place].since or now
  local ahead = 0
  for name, waiter in pairs(waiting) do
    local lead = priority and waiter.priority and priority - waiter.priority or 0
    if waiter.freedBy then
      ahead = ahead + (lead > 0 and 1 or 0)
      own_hold = waiter.freedBy == instance and name or own_hold
    elseif lead > 0 then
      ahead = math.huge
    elseif lead == 0 and waiter.since < mine then
      ahead = ahead + (waiter.wants or 1)
    end
  end

  local wants = is_alone == '1' and tonumber(limit) or 1
  local lone_holder = redis.call('GET', alone)
  if redis.call('HLEN', slots) + ahead + wants > tonumber(limit) or
      (lone_holder and redis.call('HEXISTS', slots, lone_holder) == 1) then
    if is_spare == '0' then
      redis.call('HSET', waiters, place,
        cjson.encode({since = mine, asked = now, wants = wants, priority = priority}))
      redis.call('PEXPIRE', waiters, patience_ms)
    end
    return 'refused'
  end
end

redis.call('HSET', slots, holder, instance)
redis.call('PEXPIRE', slots, keep_ms)
redis.call('HDEL', waiters, place, own_hold or place)
if cap > 0 then
  redis.call('SADD', capped, backend .. ' ' .. holder)
  redis.call('PEXPIRE', capped, keep_ms)
end
if is_alone == '1' then
  redis.call('SET', alone, holder, 'PX', keep_ms)
end
return 'granted'
