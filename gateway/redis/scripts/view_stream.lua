-- A page of a stream, newest first, after the id of its oldest entry if older ones may have been
-- dropped. Each failure is told what has become of its submission.
local name, newest, oldest, count, capacity = unpack(ARGV, 2)
local stream = ns .. name

-- `forget` can take a few entries out of a stream that was full.
local is_full = (typed(redis.pcall('XLEN', stream), 'number') or 0) >= capacity * 0.9
local first = is_full and redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1][1] or ''
local entries = redis.call('XREVRANGE', stream, newest, oldest, 'COUNT', count)

local function submission_of(fields)
  for i = 1, #fields, 2 do
    if fields[i] == 'submissionId' then
      return fields[i + 1]
    end
  end
  return ''
end

local function flag(truth)
  return truth and '1' or '0'
end

for _, entry in ipairs(name == 'failures' and entries or {}) do
  local submission = submission_of(entry[2])
  local summary = load_summary(submission) or summarise(submission)
  local now = summary and fate(submission, summary)
  entry[2] = {
    'judgedSince', flag(summary and summary.state == 'delivered'),
    'heldAgain', flag(is_held(submission)),
    'dismissed', flag(now == 'dismissed'),
    'needsRejudge', flag(now == 'needsRejudge'),
    unpack(entry[2]),
  }
end
return {first, entries}
