-- Says that an instance is alive, and forgets the instances and backends whose keys have expired.
-- Answers a count that changes whenever jobs may need a new owner, then each replica, its offer
-- and the time of its last beat. After the fixed arguments come a list of backends to prolong,
-- with its length, and the instance's fields.
local instances, instance, backends, schema, departures = unpack(KEYS)
local id, backend_prefix, offer_prefix, instance_prefix, lifetime_ms, offer, standings_prefix,
  slots_prefix, prolonged = unpack(ARGV, 1, 9)

-- The error makes the gateway connect again, and write back all that it holds.
if redis.call('EXISTS', schema) == 0 then
  return redis.error_reply('ERR the namespace has been emptied')
end

redis.call('HSET', instance, unpack(ARGV, 10 + prolonged))
redis.call('PEXPIRE', instance, lifetime_ms)
redis.call('SET', offer_prefix .. id, offer, 'PX', lifetime_ms)
redis.call('SADD', instances, id)

for i = 10, 9 + prolonged do
  local name = ARGV[i]
  if redis.call('PEXPIRE', backend_prefix .. name, lifetime_ms) == 1 then
    redis.call('HSET', backend_prefix .. name, 'busy', redis.call('HLEN', slots_prefix .. name))
    redis.call('PEXPIRE', standings_prefix .. name, lifetime_ms)
  end
end

for _, name in ipairs(redis.call('SMEMBERS', backends)) do
  if redis.call('EXISTS', backend_prefix .. name) == 0 then
    redis.call('SREM', backends, name)
  end
end

local answer = {''}
for _, other in ipairs(redis.call('SMEMBERS', instances)) do
  if redis.call('EXISTS', instance_prefix .. other) == 0 then
    redis.call('SREM', instances, other)
    redis.call('INCR', departures)
  elseif other ~= id then
    answer[#answer + 1] = other
    answer[#answer + 1] = redis.call('GET', offer_prefix .. other) or '{}'
    answer[#answer + 1] = redis.call('HGET', instance_prefix .. other, 'beatAt') or ''
  end
end
answer[1] = redis.call('GET', departures) or '0'
return answer
