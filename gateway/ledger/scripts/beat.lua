-- Says that an instance is alive, and forgets the instances and backends whose keys have expired.
local instances, instance, backends, schema = unpack(KEYS)
local id, backend_prefix, instance_prefix, lifetime_ms = unpack(ARGV, 1, 4)

-- The error makes the gateway connect again, and write back all that it holds.
if redis.call('EXISTS', schema) == 0 then
  return redis.error_reply('ERR the namespace has been emptied')
end

redis.call('HSET', instance, unpack(ARGV, 5))
redis.call('PEXPIRE', instance, lifetime_ms)
redis.call('SADD', instances, id)

for set, prefix in pairs({[instances] = instance_prefix, [backends] = backend_prefix}) do
  for _, member in ipairs(redis.call('SMEMBERS', set)) do
    if redis.call('EXISTS', prefix .. member) == 0 then
      redis.call('SREM', set, member)
    end
  end
end
