// Run by TestInABrowser, which starts the servers. One process shares one browser.
import "./chat.js";
import "./forms.js";
import "./threads.js";
import "./memory.js";
import "./frame.js";
import "./approvals.js";
import "./agents.js";
import "./files.js";
import "./statuses.js";
import "./edits.js";
import "./steps.js";
