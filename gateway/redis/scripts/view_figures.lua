-- A page of the steps of one backend, or of the pool. The last page also has the steps under way,
-- whose keys follow the first two, and is followed by the names of the backends that have figures.
local stream, backends = unpack(KEYS)
local backend, oldest, newest, count = unpack(ARGV)

local entries = redis.call('XRANGE', stream, oldest, newest, 'COUNT', count)
if #entries == tonumber(count) then
  return {entries}
end
for i = 3, #KEYS do
  local at, text = unpack(redis.call('HMGET', KEYS[i], ':at', backend))
  if at and text then
    local fields = {}
    for name, value in pairs(cjson.decode(text)) do
      fields[#fields + 1] = name
      fields[#fields + 1] = tostring(value)
    end
    entries[#entries + 1] = {at, fields}
  end
end
local names = redis.call('SMEMBERS', backends)
table.sort(names)
return {entries, names}
