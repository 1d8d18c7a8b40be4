-- nvim-dap set-up for unweave. Copy this into your configuration.
-- Go backwards with require("dap").step_back() and require("dap").reverse_continue().
local dap = require("dap")

vim.filetype.add({ extension = { par = "par", pml = "promela" } })

dap.adapters.unweave = { type = "executable", command = "unweave", args = { "dap" } }

dap.configurations.par = {
  { type = "unweave", request = "launch", name = "Debug this model", program = "${file}" },
  { type = "unweave", request = "launch", name = "Debug its last failure", program = "${fileBasenameNoExtension}.uwt" },
}
dap.configurations.promela = dap.configurations.par
