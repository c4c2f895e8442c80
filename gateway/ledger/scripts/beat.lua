-- Says that an instance is alive, and forgets the instances and backends whose keys have expired.
local instances, instance, backends = unpack(KEYS)
local id, backend_prefix, instance_prefix, lifetime_ms = unpack(ARGV, 1, 4)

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
