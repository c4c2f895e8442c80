-- Opens a namespace. Answers "ok", or what stands in the way.
local schema, fingerprint_key, instances = unpack(KEYS)
local version, fingerprint, instance, instance_prefix, server = unpack(ARGV)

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
  local its_server = redis.call('HGET', instance_prefix .. other, 'server')
  if its_server and its_server:lower() ~= server:lower() then
    return {'server', its_server}
  end
end

redis.call('SET', schema, version)
redis.call('SET', fingerprint_key, fingerprint)
return {'ok'}
