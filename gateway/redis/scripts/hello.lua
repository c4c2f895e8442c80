-- Opens a namespace. Answers "ok", or what stands in the way.
local schema, fingerprint_key, instances, pool_key, pool_instance = unpack(KEYS)
local version, fingerprint, instance, instance_prefix, server, namespace, pool, pool_name =
  unpack(ARGV)

local found = redis.call('GET', schema)
if found and found ~= version then
  return {'schema', found}
end

local holder = redis.call('GET', fingerprint_key)
if holder and holder ~= fingerprint then
  for _, other in ipairs(redis.call('SMEMBERS', instances)) do
    if other ~= instance and redis.call('EXISTS', instance_prefix .. other) == 1 then
      return {'key', holder}
    end
  end
end

-- This instance counts too, since a copy of its `state_dir` has the same id.
for _, other in ipairs(redis.call('SMEMBERS', instances)) do
  local its_server, its_pool = unpack(redis.call('HMGET', instance_prefix .. other, 'server', 'pool'))
  if its_server and its_server:lower() ~= server:lower() then
    return {'server', its_server}
  elseif its_server and other ~= instance and (its_pool or '') ~= pool_name then
    return {'pool', its_pool or ''}
  end
end

local its_namespace = redis.call('HGET', pool_instance, 'namespace')
if its_namespace and its_namespace ~= namespace then
  return {'instance', its_namespace}
end

-- The drains follow a Runner into a pool and out of it. Its account may have lost the former one.
local former = redis.call('GET', pool_key) or namespace
if former ~= pool then
  local settings = redis.pcall('HGETALL', former .. ':control')
  for i = 1, #settings, 2 do
    if settings[i] ~= 'paused' then
      redis.call('HSETNX', pool .. ':control', settings[i], settings[i + 1])
      if former == namespace then
        redis.call('HDEL', former .. ':control', settings[i])
      end
    end
  end
  if pool == namespace then
    redis.call('DEL', pool_key)
  else
    redis.call('SET', pool_key, pool)
  end
end

redis.call('SET', schema, version)
redis.call('SET', fingerprint_key, fingerprint)
return {'ok'}
