-- Edits copies of testdata with Neovim's own commands. The guide's lines are its init.lua.

local function same(want, got)
  assert(vim.deep_equal(want, got), ("want %s, got %s"):format(vim.inspect(want), vim.inspect(got)))
end

local function has(text, part)
  assert(text:find(part, 1, true), ("no %q in:\n%s"):format(part, text))
end

-- Waits until get() gives what is wanted.
local function await(want, get)
  vim.wait(30000, function() return vim.deep_equal(want, get()) end, 5)
  same(want, get())
end

local function read(path) return vim.fn.readblob(path) end

local function buffer_text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") end

local function move_to(pattern) assert(vim.fn.search(pattern, "cw") > 0, pattern) end

local function edit(path, pattern)
  vim.cmd.edit(path)
  await(1, function() return #vim.lsp.get_clients({ bufnr = 0, name = "graphrun" }) end)
  vim.cmd("1")
  move_to(pattern or "^")
end

-- Each error of a buffer, as its code and the text that it underlines.
local function errors(buffer)
  return vim.tbl_map(function(d)
    return { d.code, vim.api.nvim_buf_get_text(d.bufnr, d.lnum, d.col, d.end_lnum, d.end_col, {})[1] }
  end, vim.diagnostic.get(buffer or 0, { severity = vim.diagnostic.severity.ERROR }))
end

local function graphrun(...)
  local result = vim.system({ "graphrun", ... }):wait()
  assert(result.code == 0, result.stdout .. result.stderr)
  return result.stdout
end

local files = { "shop.yaml", "shop.test.yaml", "shop.eval.yaml", "shared/common.yaml", "prompts/answer.md" }

-- Renames the name at a pattern, saves, and checks that nothing else has changed.
local function rename(path, pattern, old, new, was)
  local before = vim.tbl_map(read, files)
  edit(path, pattern)
  vim.lsp.buf.rename(new)
  await(true, function() return vim.bo.modified end)
  vim.cmd("silent wall")
  graphrun("validate", "--strict", ".")
  graphrun("test", ".")
  local added = 0
  for i, file in ipairs(files) do
    local inline, m = read(file):gsub(", was: " .. old, "")
    local text, n = inline:gsub(" *was: " .. old .. (before[i]:find("\r") and "\r\n" or "[\n]"), "")
    added = added + m + n
    same(before[i], (text:gsub(new, old)))
  end
  same(was and 1 or 0, added)
end

local tests = {}

function tests.findings_follow_typing_and_a_quick_fix_mends_them()
  edit("shop.yaml", [[😀 ${vars.s\zshop]])
  vim.cmd("normal! xp")
  await({ { "unknown-field", "sohp" } }, errors)
  vim.lsp.buf.code_action({ apply = true })
  await({}, errors)
  has(buffer_text(), "你好 😀 ${vars.shop}: ${state.topic}")
end

function tests.an_unsaved_library_checks_its_flow_again()
  edit("shop.yaml")
  local flow = vim.api.nvim_get_current_buf()
  edit("shared/common.yaml", "find_order")
  vim.cmd("normal! cwget_order")
  await({ { "unknown-tool", "find_order" } }, function() return errors(flow) end)
  vim.cmd("silent undo")
  await({}, function() return errors(flow) end)
end

function tests.completion_in_a_half_typed_prompt()
  edit("prompts/answer.md")
  vim.cmd("normal! Go🙂 你好 ${state.order.d")
  vim.o.virtualedit = "onemore"
  vim.cmd("normal! $l")
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local reply = client:request_sync("textDocument/completion", vim.lsp.util.make_position_params(0, client.offset_encoding), 30000)
  local item = vim.iter(reply.result.items or reply.result):find(function(i) return i.label == "due" end)
  vim.lsp.util.apply_text_edits({ item.textEdit }, vim.api.nvim_get_current_buf(), client.offset_encoding)
  same("🙂 你好 ${state.order.due", vim.fn.getline("$"))
end

function tests.definition_and_references_cross_files()
  edit("prompts/answer.md", [[📦 ${state.\zstopic]])
  vim.lsp.buf.definition()
  await({ "shop.yaml", "topic" }, function() return { vim.fn.expand("%:t"), vim.fn.expand("<cword>") } end)
  local found = {}
  vim.lsp.buf.references(nil, {
    on_list = function(list)
      found = vim.tbl_map(function(item) return item.text:sub(item.col, item.end_col - 1) end, list.items)
    end,
  })
  await(vim.fn["repeat"]({ "topic" }, 8), function() return found end)
end

function tests.rename_a_field_in_braces() rename("prompts/answer.md", "topic", "topic", "主题", true) end

function tests.rename_a_node() rename("shop.test.yaml", "sort", "sort", "triage", true) end

function tests.rename_a_tool() rename("shop.yaml", "find_order", "find_order", "get_order", false) end

function tests.rename_a_var() rename("shared/common.yaml", "shop:", "shop", "store", false) end

function tests.a_stored_thread_survives_a_rename()
  has(graphrun("run", "shop.yaml", "-t", "ann", "-m", "pay"), "第 1 次")
  rename("shop.yaml", "visits:", "visits", "calls_so_far", true)
  has(graphrun("run", "shop.yaml", "-t", "ann", "-m", "pay"), "第 2 次")
end

local testdata, failed = vim.fs.abspath("testdata"), false
for _, newline in ipairs({ "\n", "\r\n" }) do
  for name, test in vim.spairs(tests) do
    local project = vim.fn.tempname()
    for _, folder in ipairs({ ".git", "shared", "prompts" }) do
      vim.fn.mkdir(vim.fs.joinpath(project, folder), "p")
    end
    vim.fn.chdir(project)
    for _, file in ipairs(files) do
      local copy = assert(io.open(file, "wb"))
      copy:write((read(vim.fs.joinpath(testdata, file)):gsub("\r?\n", newline)))
      copy:close()
    end
    local ok, problem = xpcall(test, debug.traceback)
    io.stdout:write(("%s %s %s\n"):format(name, vim.inspect(newline), ok and "ok" or problem))
    failed = failed or not ok
    vim.cmd("silent %bwipeout!")
  end
end
vim.cmd(failed and "cquit" or "quitall!")
