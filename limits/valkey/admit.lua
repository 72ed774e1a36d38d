-- Takes all that a ticket asks for, or nothing. Its answer is a limits.Verdict.
local ticket = request

for _, key in ipairs(ticket.rests or {}) do
  local left = redis.call('PTTL', restKey(key))
  if left > 0 then
    local reason = redis.call('GET', restKey(key))
    return string.format('{"rest":{"key":%s,"reason":%s,"left":%s}}', cjson.encode(key), cjson.encode(reason), whole(left * 1e6))
  end
end

local spent = {}
for i, budget in ipairs(ticket.budgets or {}) do
  spent[i] = countOf(budget) + budget.amount
  if spent[i] > budget.limit then
    return cjson.encode({ overBudget = budget.key })
  end
end

-- A replica that was told to wait has a place in line, and a time at which it loses that.
local leases, line, places = leasesKey(ticket.lane), prefix .. 'line:' .. ticket.lane, prefix .. 'places:' .. ticket.lane
for _, replica in ipairs(redis.call('ZRANGEBYSCORE', places, '-inf', now)) do
  redis.call('LREM', line, 0, replica)
  redis.call('ZREM', places, replica)
end
redis.call('ZREMRANGEBYSCORE', leases, '-inf', now)

local wait = 0
local first = redis.call('LINDEX', line, 0)
if first and first ~= ticket.replica or ticket.concurrency > 0 and redis.call('ZCARD', leases) >= ticket.concurrency then
  wait = 1
end

-- A rate is a hash of what it has counted in each second.
local function waitFor(rate)
  local fields, buckets = redis.call('HGETALL', rateKey(rate.key)), {}
  for i = 1, #fields, 2 do
    local ends = (fields[i] + 1) * 1000 + rateWindow
    if ends > now then
      table.insert(buckets, { ends = ends, amount = tonumber(fields[i + 1]) })
    else
      redis.call('HDEL', rateKey(rate.key), fields[i])
    end
  end
  table.sort(buckets, function(a, b) return a.ends > b.ends end)
  local total = rate.amount
  for _, bucket in ipairs(buckets) do
    total = total + bucket.amount
    if total > rate.limit then
      return bucket.ends - now
    end
  end
  return 0
end
for _, rate in ipairs(ticket.rates or {}) do
  wait = math.max(wait, waitFor(rate))
end

if wait > 0 then
  if redis.call('ZADD', places, now + turnLife, ticket.replica) == 1 then
    redis.call('RPUSH', line, ticket.replica)
  end
  redis.call('PEXPIRE', places, turnLife)
  redis.call('PEXPIRE', line, turnLife)
  return cjson.encode({ wait = wait * 1e6 })
end

redis.call('LREM', line, 0, ticket.replica)
redis.call('ZREM', places, ticket.replica)
if ticket.concurrency > 0 then
  lease(ticket, millis(ticket.length))
end
local second = math.floor(now / 1000)
for _, rate in ipairs(ticket.rates or {}) do
  redis.call('HINCRBY', rateKey(rate.key), whole(second), whole(rate.amount))
  redis.call('PEXPIRE', rateKey(rate.key), 2 * rateWindow)
end
for i, budget in ipairs(ticket.budgets or {}) do
  addTo(budget)
  spent[i] = whole(spent[i])
end
-- Not by cjson, which keeps only 14 digits of a number.
return '{"second":' .. whole(second) .. ',"spent":[' .. table.concat(spent, ',') .. ']}'
