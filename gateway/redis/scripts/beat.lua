-- Says that an instance is alive, and forgets the instances and backends whose keys have expired.
-- Answers a count that changes whenever jobs may need a new owner; a list of the backends that
-- another gateway must leave alone, each with the time left; and then each other gateway of the
-- pool, its offer and the time of its last beat. The instance's fields follow the fixed arguments.
local instances, instance, backends, schema, departures, pool_instances, pool_instance,
  pool_departures = unpack(KEYS)
local id, backend_prefix, offer_prefix, instance_prefix, lifetime_ms, offer, standings_prefix,
  slots_prefix, pool_instance_prefix, quiet, prolonged = unpack(ARGV, 1, 11)

-- The error makes the gateway connect again, and write back all that it holds.
if redis.call('EXISTS', schema) == 0 then
  return redis.error_reply('ERR the namespace has been emptied')
end

-- Enters the instance in a set, and answers the others that are alive.
local function enlist(set, record, prefix, its_departures)
  local others = {}
  redis.call('HSET', record, unpack(ARGV, 12))
  redis.call('PEXPIRE', record, lifetime_ms)
  redis.call('SADD', set, id)
  for _, other in ipairs(redis.call('SMEMBERS', set)) do
    if redis.call('EXISTS', prefix .. other) == 0 then
      redis.call('SREM', set, other)
      redis.call('INCR', its_departures)
    elseif other ~= id then
      others[#others + 1] = other
    end
  end
  return others
end

local others = enlist(instances, instance, instance_prefix, departures)
local changes = tonumber(redis.call('GET', departures) or 0)
if pool_instances ~= instances then
  others = enlist(pool_instances, pool_instance, pool_instance_prefix, pool_departures)
  changes = changes + (redis.call('GET', pool_departures) or 0)
end
redis.call('SET', offer_prefix .. id, offer, 'PX', lifetime_ms)

local is_alive = {}
for name in prolonged:gmatch('%S+') do
  if redis.call('PEXPIRE', backend_prefix .. name, lifetime_ms) == 1 then
    is_alive[name] = true
    redis.call('HSET', backend_prefix .. name, 'busy', redis.call('HLEN', slots_prefix .. name))
    redis.call('PEXPIRE', standings_prefix .. name, lifetime_ms)
  end
end

for _, name in ipairs(prolonged ~= '' and redis.call('SMEMBERS', backends) or {}) do
  if not is_alive[name] and redis.call('EXISTS', backend_prefix .. name) == 0 then
    redis.call('SREM', backends, name)
  end
end

local clock, pauses, left_alone = redis.call('TIME'), redis.call('HGETALL', quiet), {}
for i = 1, #pauses, 2 do
  local by, name = pauses[i]:match('^(%S+) (.*)')
  local left_ms = pauses[i + 1] - (clock[1] * 1000 + math.floor(clock[2] / 1000))
  if left_ms <= 0 then
    redis.call('HDEL', quiet, pauses[i])
  elseif by ~= id then
    left_alone[#left_alone + 1] = {name, left_ms}
  end
end

local answer = {tostring(changes), left_alone}
for _, other in ipairs(others) do
  answer[#answer + 1] = other
  answer[#answer + 1] = redis.call('GET', offer_prefix .. other) or '{}'
  answer[#answer + 1] = redis.call('HGET', pool_instance_prefix .. other, 'beatAt') or ''
end
return answer
