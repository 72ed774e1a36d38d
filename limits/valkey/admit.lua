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
local line, places = prefix .. 'line:' .. ticket.lane, prefix .. 'places:' .. ticket.lane
-- One that waits for a rate holds up all behind it, or small calls would starve a large one.
local forRate = prefix .. 'forRate:' .. ticket.lane
local function leaveLine(replica)
  redis.call('LREM', line, 0, replica)
  redis.call('ZREM', places, replica)
  redis.call('SREM', forRate, replica)
end
for _, replica in ipairs(redis.call('ZRANGEBYSCORE', places, '-inf', now)) do
  leaveLine(replica)
end

local wait, ahead = 0, 0
for _, replica in ipairs(redis.call('LRANGE', line, 0, -1)) do
  if replica == ticket.replica then
    break
  end
  ahead = ahead + 1
  if redis.call('SISMEMBER', forRate, replica) == 1 then
    wait = 1
  end
end
local leases = leasesKey(ticket.lane)
redis.call('ZREMRANGEBYSCORE', leases, '-inf', now)
if ticket.concurrency > 0 and redis.call('ZCARD', leases) + ahead >= ticket.concurrency then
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
  local rateWait = waitFor(rate)
  if rateWait > 0 then
    wait = math.max(wait, rateWait)
    redis.call('SADD', forRate, ticket.replica)
  end
end

if wait > 0 then
  if redis.call('ZADD', places, now + turnLife, ticket.replica) == 1 then
    redis.call('RPUSH', line, ticket.replica)
  end
  for _, key in ipairs({ line, places, forRate }) do
    redis.call('PEXPIRE', key, turnLife)
  end
  return cjson.encode({ wait = wait * 1e6 })
end

leaveLine(ticket.replica)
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
