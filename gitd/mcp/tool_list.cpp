#include "gitd/mcp/tool_list.hpp"

namespace ft {
namespace {

constexpr std::string_view tool_list_json = R"json([
{"name": "status", "annotations": {"readOnlyHint": true},
 "description": "Shows trunk, the intents that you hold with their notices, your recorded reads, and your inbox.",
 "inputSchema": {"properties": {
   "branch": {"type": "string", "description": "Show this protected branch, and your reads on it."},
   "intent": {"type": "string", "description": "Show this intent instead."},
   "proposal": {"type": "string", "description": "Show this proposal's outcome instead."},
   "state": {"type": "string", "description": "List the intents in these states instead, such as open,taken."},
   "cursor": {"type": "string", "description": "With state: the next of the page before."}}}},

{"name": "declare", "annotations": {"readOnlyHint": false, "destructiveHint": false},
 "description": "Declares an intent: work that anyone may take. One much like a live one gives that one back.",
 "inputSchema": {"required": ["title"], "properties": {
   "branch": {"type": "string", "description": "The protected branch that it is to land on; by default trunk."},
   "title": {"type": "string", "description": "One line."},
   "why": {"type": "string"},
   "paths": {"type": "array", "items": {"type": "string"}, "description": "What it expects to write."},
   "priority": {"type": "integer", "minimum": 0, "maximum": 10, "description": "5 by default; higher goes first."},
   "after": {"type": "array", "items": {"type": "string"}, "description": "Ids of intents that must land first."},
   "claims": {"type": "array", "description": "Parts of the product that it changes, such as a table or a route.",
     "items": {"type": "object", "required": ["resource", "action"], "properties": {
       "resource": {"type": "string"},
       "action": {"type": "string", "enum": ["add", "modify", "remove"]},
       "shape": {"type": "string"}}}},
   "force": {"type": "boolean", "description": "Declare it even if it looks like a duplicate."}}}},

{"name": "take", "annotations": {"readOnlyHint": false, "destructiveHint": false},
 "description": "Leases the best open intent to you, and shows the latest landings on its files. id is null if none.",
 "inputSchema": {"properties": {
   "wait": {"type": "number", "minimum": 0, "maximum": 3600,
            "description": "Seconds to wait for one. Stay below your client's timeout."},
   "intent": {"type": "string", "description": "Take this one instead of the best."}}}},

{"name": "read", "annotations": {"readOnlyHint": true},
 "description": "Reads a file, lists a directory or searches, on trunk, and records that your change relies on it.",
 "inputSchema": {"properties": {
   "branch": {"type": "string", "description": "A protected branch; by default your intent's, else trunk."},
   "path": {"type": "string", "description": "From the repository's root, which is the default."},
   "firstLine": {"type": "integer", "minimum": 1},
   "lastLine": {"type": "integer", "minimum": 1, "description": "Inclusive."},
   "offset": {"type": "integer", "minimum": 0,
              "description": "An answer is one page of 16 KiB. If it is truncated, give its nextOffset for the next."},
   "symbol": {"type": "string", "description": "Show and rely on only this definition in path, such as Class.method."},
   "search": {"type": "string", "description": "Show the lines below path that contain exactly this text."},
   "forget": {"type": "boolean",
              "description": "Read nothing, and stop relying on this path or search; with neither, on all."}}}},

{"name": "propose", "annotations": {"readOnlyHint": false, "destructiveHint": false, "idempotentHint": true},
 "description": "Lands a change, or says why not. Read each existing file first. Your last call is safe to repeat.",
 "inputSchema": {"required": ["message", "files"], "properties": {
   "branch": {"type": "string", "description": "A protected branch; by default your intent's, else trunk."},
   "message": {"type": "string", "description": "The commit message."},
   "files": {"type": "array", "description": "Each has path and one of: content, base64, old with new, delete.",
     "items": {"type": "object", "required": ["path"], "properties": {
       "path": {"type": "string"},
       "content": {"type": "string", "description": "The whole new text."},
       "base64": {"type": "string", "description": "The whole new content, if it is not text."},
       "old": {"type": "string", "description": "Text that occurs once in the version that you read."},
       "new": {"type": "string", "description": "What takes the place of old."},
       "delete": {"type": "boolean"},
       "executable": {"type": "boolean", "description": "By default a file keeps its mode."}}}},
   "intent": {"type": "string",
              "description": "The intent that landing closes; by default the one that you hold. Empty for none."},
   "why": {"type": "string", "description": "The reason, kept with the landing."},
   "review": {"type": "string", "description": "Hold it for this user's review; empty for any colleague's."},
   "model": {"type": "string", "description": "The model that made the change."}}}},

{"name": "release", "annotations": {"readOnlyHint": false, "destructiveHint": false},
 "description": "Gives an intent back for another agent to take.",
 "inputSchema": {"properties": {
   "intent": {"type": "string", "description": "By default the one that you hold."},
   "reason": {"type": "string"}}}},

{"name": "escalate", "annotations": {"readOnlyHint": false, "destructiveHint": false},
 "description": "Sets an intent that you cannot do aside for a person.",
 "inputSchema": {"properties": {
   "intent": {"type": "string", "description": "By default the one that you hold."},
   "reason": {"type": "string", "description": "What the person needs to decide or do."}}}},

{"name": "why", "annotations": {"readOnlyHint": true},
 "description": "Says who last changed a path or a line, under which intent, and why.",
 "inputSchema": {"required": ["path"], "properties": {
   "branch": {"type": "string", "description": "A protected branch; by default your intent's, else trunk."},
   "path": {"type": "string"},
   "line": {"type": "integer", "minimum": 1}}}},

{"name": "review", "annotations": {"readOnlyHint": false, "destructiveHint": false},
 "description": "Shows a proposal with its comments, or comments on it. A member can also decide on it.",
 "inputSchema": {"required": ["proposal"], "properties": {
   "proposal": {"type": "string"},
   "action": {"type": "string", "enum": ["show", "comment", "approve", "request-changes"]},
   "text": {"type": "string", "description": "The comment, or a decision's reason."},
   "path": {"type": "string"},
   "line": {"type": "integer", "minimum": 1},
   "replyTo": {"type": "string", "description": "A comment's id."},
   "head": {"type": "string", "description": "For a decision: as it was shown."},
   "version": {"type": "string", "description": "Likewise."}}}}
])json";

}  // namespace

std::string_view mcp_instructions() {
    return "FastTrunk lands changes from many agents on one trunk, and you need no git. Take an intent, read what you "
           "need, then propose the new contents. The server records what you read, and returns your change if that "
           "has moved: then read the named paths again, redo the change on what is there, and propose again. A result "
           "with \"landed\" shows what has changed under your reads: check your change against it before you "
           "propose. Release or escalate an intent that you will not finish.";
}

std::string_view mcp_tool_list() {
    return tool_list_json;
}

}  // namespace ft
