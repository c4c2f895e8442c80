-- Removes an instance. The last one of a Runner takes its backends with it.
local instances, instance, backends, _, departures, pool_instances, pool_instance, pool_departures =
  unpack(KEYS)
local id, backend_prefix, offer_prefix, standings_prefix = unpack(ARGV)

redis.call('DEL', instance, pool_instance, offer_prefix .. id)
redis.call('SREM', instances, id)
redis.call('SREM', pool_instances, id)
local is_last_of_pool = redis.call('SCARD', pool_instances) == 0
if not is_last_of_pool then
  redis.call('INCR', pool_departures)
end
if redis.call('SCARD', instances) > 0 then
  return
end
for _, name in ipairs(redis.call('SMEMBERS', backends)) do
  redis.call('DEL', backend_prefix .. name)
  if is_last_of_pool then
    redis.call('DEL', standings_prefix .. name)
  end
end
redis.call('DEL', backends, departures, is_last_of_pool and pool_departures or departures)
