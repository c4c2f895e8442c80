-- The summaries that pass a filter: of the submissions that follow the fixed arguments, or else of
-- a page of an index, newest first. A page starts at a time, less some that were read already.
-- Answers the rows, the values that it met, since when nothing is missing, and the next start.
local set, newest, skipped, oldest = ns .. 'index:' .. ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]),
  tonumber(ARGV[5])
local backend, verdict, language, wants_failed = ARGV[6]:lower(), ARGV[7]:lower(), ARGV[8]:lower(),
  ARGV[9] == '1'
local PAGE_SIZE = 500

-- A search by halves, since an account may be allowed ZRANGE alone.
local function count_until(time)
  local low, high = 0, redis.call('ZCARD', set)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if tonumber(redis.call('ZRANGE', set, middle, middle, 'WITHSCORES')[2]) <= time then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

local seen, is_seen = {{}, {}, {}}, {{}, {}, {}}
local function is_wanted(kind, wanted, values)
  local found = wanted == ''
  for _, value in ipairs(values) do
    if not is_seen[kind][value] then
      is_seen[kind][value] = true
      table.insert(seen[kind], value)
    end
    found = found or value:lower() == wanted
  end
  return found
end

local function passes(summary)
  local has_backend = is_wanted(1, backend, summary.backends or {summary.backend})
  local has_verdict = is_wanted(2, verdict, {summary.verdict})
  local has_language = is_wanted(3, language, {summary.language})
  return has_backend and has_verdict and has_language and
    (summary.state == 'failed' or not wants_failed)
end

local rows = {}
local function add_row(submission, summary)
  local job = redis.call('SMEMBERS', ns .. 'index:held:' .. submission)[1]

  summary.submissionId = submission
  summary.held = job and redis.call('HGET', ns .. 'job:' .. job, 'state') or nil
  if summary.failure then
    summary.failure.now = fate(submission, summary)
  end
  summary.stories, summary.bytes, summary.isReleased = nil, nil, nil
  rows[#rows + 1] = cjson.encode(summary)
end

local kept_since = tonumber(redis.call('HGET', totals, 'keptSince') or 0)
if #ARGV > 9 then
  for i = 10, #ARGV do
    local summary = load_summary(ARGV[i]) or summarise(ARGV[i])
    if summary and summary.endedAt >= oldest and summary.endedAt <= newest and passes(summary) then
      add_row(ARGV[i], summary)
    end
  end
  return {rows, seen, 0}
end

local range_start, page_end = count_until(oldest - 1), count_until(newest) - skipped
local page_start = math.max(page_end - PAGE_SIZE, range_start)
local page = page_start < page_end and redis.call('ZRANGE', set, page_start, page_end - 1) or {}
for i = #page, 1, -1 do
  local summary = load_summary(page[i])
  if summary and (summary.state == 'delivered' or summary.state == 'failed') and passes(summary) then
    add_row(page[i], summary)
  end
end
if page_start == range_start then
  return {rows, seen, kept_since}
end
local reached = tonumber(redis.call('ZRANGE', set, page_start, page_start, 'WITHSCORES')[2])
return {rows, seen, kept_since, reached, count_until(reached) - page_start}
