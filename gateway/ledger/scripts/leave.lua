-- Removes an instance. The last one takes the backends with it.
local instances, instance, backends = unpack(KEYS)
local id, backend_prefix, slots_prefix = unpack(ARGV)

redis.call('DEL', instance)
redis.call('SREM', instances, id)
if redis.call('SCARD', instances) == 0 then
  for _, name in ipairs(redis.call('SMEMBERS', backends)) do
    redis.call('DEL', backend_prefix .. name, slots_prefix .. name)
  end
  redis.call('DEL', backends)
end
