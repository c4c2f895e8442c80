-- A page of a stream, newest first. With the two prefixes its entries are failures, and each is
-- told what has become of its submission.
local newest, oldest, count, history_prefix, held_prefix = unpack(ARGV)

local entries = redis.call('XREVRANGE', KEYS[1], newest, oldest, 'COUNT', count)
if not history_prefix then
  return entries
end

-- A history's own state comes before those of its steps, which saves parsing all of it.
local function has_verdict(submission)
  local history = history_prefix .. submission
  for back = 1, redis.call('LLEN', history) do
    local state = redis.call('LINDEX', history, -back):match('"state": ?"(%a+)"')
    if state == 'delivered' or state == 'failed' then
      return state == 'delivered'
    end
  end
  return false
end

local function submission_of(fields)
  for i = 1, #fields, 2 do
    if fields[i] == 'submissionId' then
      return fields[i + 1]
    end
  end
  return ''
end

for _, entry in ipairs(entries) do
  local submission = submission_of(entry[2])
  entry[2] = {
    'judgedSince', has_verdict(submission) and '1' or '0',
    'heldAgain', tostring(redis.call('EXISTS', held_prefix .. submission)),
    unpack(entry[2]),
  }
end
return entries
