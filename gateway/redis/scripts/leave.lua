-- Removes an instance. The last one takes the backends with it.
local instances, instance, backends, _, departures = unpack(KEYS)
local id, backend_prefix, offer_prefix, standings_prefix = unpack(ARGV)

redis.call('DEL', instance, offer_prefix .. id)
redis.call('SREM', instances, id)
if redis.call('SCARD', instances) > 0 then
  redis.call('INCR', departures)
  return
end
for _, name in ipairs(redis.call('SMEMBERS', backends)) do
  redis.call('DEL', backend_prefix .. name, standings_prefix .. name)
end
redis.call('DEL', backends, departures)
