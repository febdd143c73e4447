# tests/e2e/test_openapi.py holds this against the server. The calls between a server and its runners are left out.
openapi: 3.1.0
info:
  title: FastTrunk
  version: '1'
  description: docs/reference/api.md explains these calls. A scope is the least role that a call needs. A public repository can be read without a token where that is optional.
servers: [{url: /api/v1}]
security: [{token: []}]
paths:
  /routes:
    get:
      operationId: listRoutes
      summary: List every call
      security: [{}, {token: []}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Route'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /openapi.yaml:
    get:
      operationId: describeApi
      summary: This description
      security: [{}, {token: []}]
      responses: {'200': {description: OK, content: {application/yaml: {}}}, default: {$ref: '#/components/responses/Error'}}
  /me:
    get:
      operationId: showCaller
      summary: The calling token
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                properties:
                  user: {type: string}
                  role: {$ref: '#/components/schemas/Role'}
                  repos: {type: [array, 'null'], items: {type: string}}
                  tokenId: {type: string}
                  expires: {type: [string, 'null'], format: date-time}
                  configRefused: {type: boolean, description: 'For an admin: the saved config file is not in force'}
        default: {$ref: '#/components/responses/Error'}
  /sign-in:
    get:
      operationId: showProvider
      summary: The name of the OpenID provider, if there is one
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {provider: {type: [string, 'null']}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /sign-in/start:
    post:
      operationId: startSignIn
      summary: Begin to sign in through the provider
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {url: {type: string}, ticket: {type: string}, returnUrl: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /sign-in/finish:
    post:
      operationId: finishSignIn
      summary: Turn the provider's answer into a session
      security: [{}, {token: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [ticket, code, state], properties: {ticket: {type: string}, code: {type: string}, state: {type: string}}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {type: object, properties: {user: {type: string}, token: {type: string}, expires: {type: string, format: date-time}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /sign-in/token:
    post:
      operationId: signInWithToken
      summary: Make a session from the calling token
      responses:
        '201': {description: Created, content: {application/json: {schema: {type: object, properties: {user: {type: string}, token: {type: string}, expires: {type: string, format: date-time}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /users:
    get:
      operationId: listUsers
      summary: List users
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/User'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: addUser
      summary: Make a user, with a token
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                role: {$ref: '#/components/schemas/Role'}
                repos: {type: [array, 'null'], items: {type: string}}
                sshKeys: {type: array, items: {type: string}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}}
        default: {$ref: '#/components/responses/Error'}
  /users/{user}:
    parameters: [{$ref: '#/components/parameters/user'}]
    get:
      operationId: showUser
      summary: A user
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: changeUser
      summary: Change a user's rights
      security: [{token: [admin]}]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {role: {$ref: '#/components/schemas/Role'}, repos: {type: [array, 'null'], items: {type: string}}, sponsor: {type: [string, 'null']}, identity: {type: [string, 'null']}, groups: {type: array, items: {type: string}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: removeUser
      summary: Remove a user
      security: [{token: [admin]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /users/{user}/tokens:
    parameters: [{$ref: '#/components/parameters/user'}]
    post:
      operationId: addUserToken
      summary: Make an independent token
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/TokenRequest'}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /users/{user}/ssh-keys:
    parameters: [{$ref: '#/components/parameters/user'}]
    post:
      operationId: addSshKey
      summary: Add an SSH key
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [key], properties: {key: {type: string}}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/SshKey'}}}}
        default: {$ref: '#/components/responses/Error'}
  /users/{user}/ssh-keys/{id}:
    parameters: [{$ref: '#/components/parameters/user'}, {$ref: '#/components/parameters/id'}]
    delete:
      operationId: removeSshKey
      summary: Remove an SSH key
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Revoked'}}}}
        default: {$ref: '#/components/responses/Error'}
  /tokens:
    get:
      operationId: listTokens
      summary: List the tokens that the caller may revoke
      parameters: [{name: user, in: query, schema: {type: string}}, {$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Token'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: addToken
      summary: Make a narrower token
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/TokenRequest'}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /tokens/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    delete:
      operationId: revokeToken
      summary: Revoke a token, and those made with it
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Revoked'}}}}
        default: {$ref: '#/components/responses/Error'}
  /keys:
    get:
      operationId: listKeys
      summary: List the public signing keys
      security: [{}, {token: []}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/SigningKey'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /keys/rotate:
    post:
      operationId: rotateKey
      summary: Sign with a new key
      security: [{token: [owner]}]
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/SigningKey'}}}}
        default: {$ref: '#/components/responses/Error'}
  /snapshots:
    post:
      operationId: takeSnapshot
      summary: Take a snapshot for a backup
      security: [{token: [owner]}]
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {type: object, properties: {name: {type: string}, entries: {type: integer}}}}}
        default: {$ref: '#/components/responses/Error'}
  /cluster:
    get:
      operationId: getCluster
      summary: Show the cluster that this server is a node of
      description: The token must cover every repository.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                properties:
                  name: {type: string}
                  node: {type: string}
                  leader: {type: [string, 'null']}
                  sequence: {type: integer}
                  journal:
                    type: [object, 'null']
                    properties: {first: {type: integer}, last: {type: integer}, bytes: {type: integer}, replicas: {type: integer}, server: {type: [string, 'null']}}
                  nodes:
                    type: array
                    items:
                      type: object
                      properties: {name: {type: string}, answers: {type: boolean}, sequence: {type: [integer, 'null']}, keys: {type: array, items: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /cluster/nodes/{node}:
    delete:
      operationId: forgetNode
      summary: Retire the key of a node that has gone for good
      security: [{token: [owner]}]
      parameters: [{name: node, in: path, required: true, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {forgotten: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /cluster/snapshot:
    post:
      operationId: storeClusterSnapshot
      summary: Store a snapshot for new nodes, and trim the journal
      security: [{token: [owner]}]
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {type: object, properties: {sequence: {type: integer}, bytes: {type: integer}}}}}
        default: {$ref: '#/components/responses/Error'}
  /runners:
    post:
      operationId: addRunner
      summary: Make a runner's token
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}, repos: {type: [array, 'null'], items: {type: string}}}}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {type: object, properties: {name: {type: string}, id: {type: string}, token: {type: string}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos:
    get:
      operationId: listRepositories
      summary: List repositories
      security: [{}, {token: []}]
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Repository'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createRepository
      summary: Create or import a repository
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
                trunk: {type: string}
                public: {type: boolean}
                upstream: {$ref: '#/components/schemas/Upstream'}
                import: {$ref: '#/components/schemas/Source'}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Repository'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: showRepository
      summary: A repository
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Repository'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteRepository
      summary: Delete a repository for good
      security: [{token: [owner]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/status:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    get:
      operationId: showStatus
      summary: Where trunk and the queue stand
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/activity:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: showActivity
      summary: Landings, waits and returns over time
      security: [{}, {token: []}]
      parameters: [{name: minutes, in: query, schema: {type: integer}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Activity'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/trunk/accept:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    post:
      operationId: acceptTrunk
      summary: Accept a tip that was moved from outside
      security: [{token: [admin]}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [tip], properties: {tip: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/maintain:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: maintain
      summary: Repack now
      security: [{token: [admin]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {packs: {type: integer}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/upstream:
    parameters: [{$ref: '#/components/parameters/repo'}]
    patch:
      operationId: changeUpstream
      summary: Set or change the upstream
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Upstream'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {upstream: {$ref: '#/components/schemas/Upstream'}}}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: detachUpstream
      summary: Give up the upstream
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {leaveLfs: {type: boolean}}}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, properties: {upstream: {anyOf: [{$ref: '#/components/schemas/Upstream'}, {type: 'null'}]}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/upstream/fetch:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: fetchUpstream
      summary: Have the server look at the upstream
      security: [{token: [agent]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listProposals
      summary: List proposals, newest first
      parameters: [{name: status, in: query, schema: {type: string}}, {$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Outcome'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showProposal
      summary: A proposal's outcome
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/review:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showReview
      summary: The same, with its diff, and what has changed since an earlier revision
      parameters: [{name: since, in: query, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/withdraw:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: withdrawProposal
      summary: Withdraw a proposal
      security: [{token: [agent]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/approve:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: approve
      summary: Approve one head, as its review showed it
      security: [{token: [member]}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [head], properties: {head: {type: string}, version: {type: string}, reason: {type: string}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/reject:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: reject
      summary: Reject, perhaps with a rule
      security: [{token: [member]}]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [reason], properties: {reason: {type: string}, version: {type: string}, rule: {$ref: '#/components/schemas/Lesson'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/request-changes:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: requestChanges
      summary: Have a held proposal wait for its author
      security: [{token: [member]}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [head, reason], properties: {head: {type: string}, version: {type: string}, reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/proposals/{id}/comments:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: listComments
      summary: The comments on this and its earlier revisions
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Comment'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: comment
      summary: Comment on a proposal
      security: [{token: [agent]}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}, path: {type: string}, line: {type: integer}, replyTo: {type: string}}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Comment'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/inbox:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: showInbox
      summary: What the caller has to act on, or has not been told
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Inbox'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/inbox/read:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: markRead
      summary: Mark notices as told
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [upTo], properties: {upTo: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Inbox'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/pause:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: pause
      summary: Pause landing
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {paused: {$ref: '#/components/schemas/Pause'}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/resume:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: resume
      summary: Resume landing
      security: [{token: [admin]}]
      requestBody:
        content: {application/json: {schema: {type: object, properties: {paused: {$ref: '#/components/schemas/Pause'}}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, properties: {paused: {anyOf: [{$ref: '#/components/schemas/Pause'}, {type: 'null'}]}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/rules:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listRules
      summary: List trunk's rules
      security: [{}, {token: []}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Rule'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/landings:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    get:
      operationId: listLandings
      summary: List trunk's commits, newest first
      security: [{}, {token: []}]
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Landing'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/landings/{commit}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/commit'}]
    get:
      operationId: showLanding
      summary: A commit, with its note, verdict and diff
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Landing'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/landings/{commit}/revert:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/commit'}]
    post:
      operationId: revert
      summary: Revert a landing
      security: [{token: [admin]}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [reason], properties: {reason: {type: string}, wait: {type: boolean}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/landings/{commit}/backport:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/commit'}]
    post:
      operationId: backport
      summary: Repeat a landing on another branch
      security: [{token: [agent]}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [branch], properties: {branch: {type: string}, intent: {type: string}, why: {type: string}, reland: {type: boolean}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Outcome'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/branches:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listBranches
      summary: List trunk and the protected branches
      security: [{}, {token: []}]
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Branch'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/removals:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listRemovals
      summary: List what forced pushes and deletions have removed, newest first
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Removal'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/removals/{id}/restore:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: restore
      summary: Bring back what was removed
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {as: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Removal'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/files:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    get:
      operationId: showPath
      summary: A directory or a file of trunk
      security: [{}, {token: []}]
      parameters: [{name: path, in: query, schema: {type: string}}, {$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Place'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/why:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    get:
      operationId: explainLine
      summary: The commit that wrote a line
      security: [{}, {token: []}]
      parameters: [{name: path, in: query, required: true, schema: {type: string}}, {name: line, in: query, required: true, schema: {type: integer}}, {name: commit, in: query, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Origin'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listIntents
      summary: List intents
      security: [{}, {token: []}]
      parameters: [{name: state, in: query, schema: {type: string}}, {name: order, in: query, schema: {type: string}}, {$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Intent'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: declareIntent
      summary: Declare an intent; 200 gives a near-duplicate
      security: [{token: [agent]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string}
                why: {type: string}
                paths: {type: array, items: {type: string}}
                priority: {type: integer}
                after: {type: array, items: {type: string}}
                claims: {type: array, items: {$ref: '#/components/schemas/Claim'}}
                force: {type: boolean}
                branch: {type: string}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/take:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: takeIntent
      summary: Lease the best open intent; 204 if there is none
      security: [{token: [agent]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {wait: {type: number}, only: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        '204': {description: None}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showIntent
      summary: An intent
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: editIntent
      summary: Change an intent
      security: [{token: [agent]}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: string}
                why: {type: string}
                paths: {type: array, items: {type: string}}
                priority: {type: integer}
                after: {type: array, items: {type: string}}
                claims: {type: array, items: {$ref: '#/components/schemas/Claim'}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/take:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: takeThisIntent
      summary: Lease this intent
      security: [{token: [agent]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/renew:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: renewLease
      summary: Renew the lease
      security: [{token: [agent]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/release:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: releaseIntent
      summary: Give it back
      security: [{token: [agent]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/escalate:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: escalateIntent
      summary: Set it aside for a person
      security: [{token: [agent]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/reopen:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: reopenIntent
      summary: Put an escalated one back
      security: [{token: [member]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/withdraw:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: withdrawIntent
      summary: End it undone
      security: [{token: [agent]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Intent'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/plan:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: givePlan
      summary: Give the tasks or the questions of a plan intent
      security: [{token: [agent]}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {tasks: {type: array, items: {$ref: '#/components/schemas/Task'}}, questions: {type: array, items: {type: string}}, mustBeTrue: {type: array, items: {type: string}}, mustPass: {type: array, items: {type: string}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/attempts:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: listAttempts
      summary: List the latest attempts at an intent
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Attempts'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: reportAttempt
      summary: Report an attempt, and what it spent
      security: [{token: [agent]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ending]
              properties:
                ending: {$ref: '#/components/schemas/Ending'}
                text: {type: string}
                model: {type: string}
                tokens: {type: integer}
                costMicros: {type: integer}
                newFiles: {type: array, items: {type: string}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Attempts'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/intents/{id}/contest:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showContest
      summary: An intent's rivals and their candidates
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Contest'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: startContest
      summary: Race it against its contradictions, or as a member against more attempts
      security: [{token: [agent]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {attempts: {type: integer}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Contest'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/request-groups:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listRequestGroups
      summary: Count all requests by group, and list the newest of each
      security: [{}, {token: []}]
      parameters:
        - {name: by, in: query, schema: {type: string, enum: [stage, person, need]}}
        - {name: group, in: query, description: The group that the cursor is for, schema: {type: string}}
        - {$ref: '#/components/parameters/cursor'}
        - {$ref: '#/components/parameters/limit'}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  next: {type: 'null'}
                  items:
                    type: array
                    items: {type: object, properties: {name: {type: string}, count: {type: integer}, items: {type: array, items: {$ref: '#/components/schemas/Request'}}, next: {type: [string, 'null']}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listRequests
      summary: List requests, newest first
      security: [{}, {token: []}]
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Request'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: makeRequest
      summary: Make a request; 200 gives a likely duplicate
      security: [{token: [member]}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}, force: {type: boolean}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showRequest
      summary: A request
      security: [{}, {token: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}/answer:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: answerRequest
      summary: Answer one round of the planner's questions
      security: [{token: [member]}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}, round: {type: integer}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}/cancel:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: cancelRequest
      summary: Withdraw what is left of a request
      security: [{token: [member]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}/criteria:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    put:
      operationId: setCriteria
      summary: Replace what must be true before a request has shipped
      security: [{token: [member]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {mustBeTrue: {type: array, items: {type: string}}, mustPass: {type: array, items: {type: string}}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}/tick:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: tickCriterion
      summary: Say that one of a request's criteria is met
      security: [{token: [member]}]
      requestBody: {content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/requests/{id}/budget:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    patch:
      operationId: setRequestBudget
      summary: Set one request's cap
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Spend'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/budgets:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: showBudgets
      summary: The caps, and today's spend
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Budgets'}}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: setBudgets
      summary: Set the caps
      security: [{token: [admin]}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                request: {$ref: '#/components/schemas/Spend'}
                user: {$ref: '#/components/schemas/Spend'}
                repository: {$ref: '#/components/schemas/Spend'}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Budgets'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/releases:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listReleases
      summary: List releases, newest first
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Release'}}
                  next: {type: [string, 'null']}
                  live: {type: [string, 'null']}
                  previous: {type: [string, 'null']}
                  configured: {type: boolean}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: releaseAgain
      summary: Release the certified commit once more
      security: [{token: [admin]}]
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Release'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/releases/rollback:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: rollBack
      summary: Release an earlier release's commit
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {to: {type: string}, live: {type: string}}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Release'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/releases/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showRelease
      summary: A release
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Release'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/releases/{id}/log:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showReleaseLog
      summary: A release's log
      responses: {'200': {description: OK, content: {text/plain: {}}}, default: {$ref: '#/components/responses/Error'}}
  /repos/{repo}/events:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listEvents
      summary: List events, or stream them to a caller that accepts text/event-stream
      parameters: [{name: after, in: query, schema: {type: string}}, {$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Event'}}, next: {type: [string, 'null']}, missed: {type: integer}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/webhooks:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listWebhooks
      summary: List webhooks
      security: [{token: [admin]}]
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Webhook'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: addWebhook
      summary: Make a webhook
      security: [{token: [admin]}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [url], properties: {url: {type: string}, events: {type: array, items: {type: string}}}}}}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Webhook'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/webhooks/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    delete:
      operationId: removeWebhook
      summary: Delete a webhook
      security: [{token: [admin]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, properties: {id: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/runs:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listRuns
      summary: List the runs of checks, newest first
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties: {items: {type: array, items: {$ref: '#/components/schemas/Run'}}, next: {type: [string, 'null']}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/runs/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showRun
      summary: A run
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/runs/{id}/result:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    post:
      operationId: reportResult
      summary: Report on an external check's run, as its reporter
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [status], properties: {status: {type: string, enum: [passed, failed, error, running, success, failure, pending]}, url: {type: string}, log: {type: string}, commit: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/runs/{id}/log:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showLog
      summary: A run's log
      parameters: [{name: partial, in: query, description: Also while it is running, schema: {type: boolean}}]
      responses: {'200': {description: OK, content: {text/plain: {}}}, default: {$ref: '#/components/responses/Error'}}
  /repos/{repo}/runs/{id}/file:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showKeptFile
      summary: A file that a run has kept
      parameters: [{name: name, in: query, required: true, schema: {type: string}}]
      responses: {'200': {description: OK, content: {application/octet-stream: {}}}, default: {$ref: '#/components/responses/Error'}}
  /repos/{repo}/checks/accept:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    post:
      operationId: acceptLostTests
      summary: Certify a pass that has fewer tests
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {commit: {type: string}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Standing'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/checks/again:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/branch'}]
    post:
      operationId: testAgain
      summary: Run what has not passed once more
      security: [{token: [member]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Standing'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/tests:
    parameters: [{$ref: '#/components/parameters/repo'}]
    get:
      operationId: listTests
      summary: List the flaky and quarantined tests, or all that have failed
      parameters: [{$ref: '#/components/parameters/cursor'}, {$ref: '#/components/parameters/limit'}, {name: all, in: query, schema: {type: boolean}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [items, next], properties: {items: {type: array, items: {$ref: '#/components/schemas/Test'}}, next: {type: [string, 'null']}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/tests/{id}/quarantine:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    put:
      operationId: quarantineTest
      summary: Let runs pass for a time though this test fails
      security: [{token: [admin]}]
      requestBody: {content: {application/json: {schema: {type: object, required: [reason], properties: {reason: {type: string}, days: {type: integer}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Test'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: endQuarantine
      summary: End a test's quarantine
      security: [{token: [admin]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Test'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/previews:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: openPreview
      summary: Start the app of trunk or of a proposal, and get a link for one browser
      requestBody: {content: {application/json: {schema: {type: object, properties: {proposal: {type: [string, 'null']}}}}}}
      responses:
        '201': {description: OK, content: {application/json: {schema: {type: object, required: [url, commit], properties: {url: {type: string}, commit: {type: string}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/trials:
    parameters: [{$ref: '#/components/parameters/repo'}]
    post:
      operationId: startTrial
      summary: Run a check that is in no policy yet on trunk's tip
      security: [{token: [admin]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [run]
              properties:
                run: {type: string}
                setup: {type: string}
                setupFiles: {type: array, items: {type: string}}
                reports: {type: array, items: {type: string}}
                timeout: {type: integer}
      responses:
        '201': {description: Created, content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
  /repos/{repo}/trials/{id}:
    parameters: [{$ref: '#/components/parameters/repo'}, {$ref: '#/components/parameters/id'}]
    get:
      operationId: showTrial
      summary: A trial, with its result once it has ended
      security: [{token: [admin]}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Run'}}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes: {token: {type: http, scheme: bearer}}
  parameters:
    repo: {name: repo, in: path, required: true, schema: {type: string}}
    user: {name: user, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    commit: {name: commit, in: path, required: true, schema: {type: string}}
    branch: {name: branch, in: query, description: A protected branch in place of trunk, schema: {type: string}}
    cursor: {name: cursor, in: query, description: The "next" of the page before, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, default: 100}}
  responses: {Error: {description: 'What went wrong, and what to do', content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}}
  schemas:
    Ending: {type: string, enum: [landed, planned, waiting, stopped, overtaken, returned, failed, timed-out, no-change, bad-plan]}
    Role: {type: string, enum: [viewer, agent, member, admin, owner]}
    Error: {type: object, required: [error], properties: {error: {$ref: '#/components/schemas/ErrorDetail'}}}
    ErrorDetail:
      type: object
      required: [code, message, hint, retryable]
      properties: {code: {type: string}, message: {type: string}, hint: {type: string}, retryable: {type: boolean}}
    Problem: {type: object, properties: {message: {type: string}, hint: {type: string}}}
    Upstream: {type: object, properties: {url: {type: string}, intervalSeconds: {type: integer}, pollSeconds: {type: integer}, pullRequests: {type: boolean}}}
    Source: {type: object, required: [url], properties: {url: {type: string}}}
    UpstreamStatus:
      type: object
      properties:
        url: {type: string}
        intervalSeconds: {type: integer}
        pollSeconds: {type: integer}
        seen: {type: [string, 'null'], format: date-time}
        pushed: {type: [string, 'null'], format: date-time}
        unsettled: {type: [string, 'null']}
        behind: {type: array, items: {type: string}}
        problem: {anyOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]}
        followProblem: {anyOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]}
        mirrorProblem: {anyOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]}
        pullProblem: {anyOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]}
        checksProblem: {anyOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]}
        clashes: {type: array, items: {$ref: '#/components/schemas/Clash'}}
        pullRequests: {type: boolean}
        pullRequest: {anyOf: [{$ref: '#/components/schemas/PullRequest'}, {type: 'null'}]}
        carried: {type: [string, 'null']}
        awaitedIntents: {type: array, items: {type: string}}
    Comment: {type: object, properties: {id: {type: string}, proposal: {type: string}, user: {type: string}, time: {type: string, format: date-time}, text: {type: string}, path: {type: [string, 'null']}, line: {type: [integer, 'null']}, replyTo: {type: [string, 'null']}}}
    Inbox: {type: object, properties: {items: {type: array, items: {$ref: '#/components/schemas/InboxItem'}}, next: {type: 'null'}, lastNotice: {type: [string, 'null']}}}
    InboxItem:
      type: object
      properties:
        kind: {type: string, enum: [review, changes-requested, rejected, returned, reverted, commented]}
        id: {type: string}
        proposal: {type: string}
        subject: {type: string}
        user: {type: [string, 'null']}
        time: {type: string, format: date-time}
        text: {type: string}
        comments: {type: array, items: {$ref: '#/components/schemas/Comment'}}
    Clash: {type: object, properties: {ref: {type: string}, here: {type: [string, 'null']}, there: {type: [string, 'null']}, message: {type: string}, hint: {type: string}}}
    PullRequest: {type: object, properties: {number: {type: integer}, url: {type: string}, commit: {type: string}, head: {type: string}}}
    Branch: {type: object, properties: {name: {type: string}, trunk: {type: boolean}, tip: {type: [string, 'null']}, certified: {type: [string, 'null']}}}
    Removal: {type: object, properties: {id: {type: string}, ref: {type: string}, old: {type: [string, 'null']}, new: {type: [string, 'null']}, user: {type: string}, time: {type: string, format: date-time}}}
    Repository:
      type: object
      required: [name, trunk, public]
      properties:
        name: {type: string}
        trunk: {type: string}
        public: {type: boolean}
        created: {type: string, format: date-time}
        upstream: {anyOf: [{$ref: '#/components/schemas/Upstream'}, {type: 'null'}]}
        skipped: {type: array, items: {type: string}}
    Pause: {type: object, properties: {by: {type: string}, reason: {type: string}, since: {type: string, format: date-time}}}
    Halt: {type: object, properties: {reason: {type: string}, tip: {type: [string, 'null']}}}
    Standing:
      type: object
      properties:
        certified: {type: [string, 'null']}
        health: {type: string, enum: [unknown, green, red]}
        tested: {type: [string, 'null']}
        testing: {type: [string, 'null']}
        failedRun: {type: [string, 'null']}
        bisecting: {type: [integer, 'null']}
        firstBad: {type: [string, 'null']}
        culprits: {type: array, items: {type: string}}
        repair: {type: [string, 'null']}
        braked: {type: array, items: {type: string}}
        lostTests: {type: [string, 'null']}
        checkProblem: {type: [string, 'null']}
    Status:
      type: object
      required: [trunk]
      properties:
        trunk: {type: [string, 'null']}
        landings: {type: integer}
        queued: {type: integer}
        held: {type: integer}
        uncertified: {type: integer}
        overBudget: {type: integer}
        hasPreview: {type: boolean}
        intents: {type: object, additionalProperties: {type: integer}}
        lastEvent: {type: string}
        paused: {anyOf: [{$ref: '#/components/schemas/Pause'}, {type: 'null'}]}
        halted: {anyOf: [{$ref: '#/components/schemas/Halt'}, {type: 'null'}]}
        upstream: {anyOf: [{$ref: '#/components/schemas/UpstreamStatus'}, {type: 'null'}]}
        certified: {type: [string, 'null']}
        health: {type: string, enum: [unknown, green, red]}
        tested: {type: [string, 'null']}
        testing: {type: [string, 'null']}
        failedRun: {type: [string, 'null']}
        bisecting: {type: [integer, 'null']}
        firstBad: {type: [string, 'null']}
        culprits: {type: array, items: {type: string}}
        repair: {type: [string, 'null']}
        braked: {type: array, items: {type: string}}
        lostTests: {type: [string, 'null']}
        checkProblem: {type: [string, 'null']}
        branch: {type: string}
    LandedCommit: {type: object, required: [from, to], properties: {from: {type: string}, to: {type: string}}}
    PathProblem:
      type: object
      required: [path]
      properties:
        path: {type: string}
        pathBase64: {type: string}
        code: {type: string}
        reason: {type: string}
        symbol: {type: string}
        movedBy: {type: [string, 'null']}
        diff: {type: string}
        hunks: {type: string}
    Concern:
      type: object
      properties: {check: {type: string}, asks: {type: string}, path: {type: [string, 'null']}, message: {type: string}, lines: {type: string}, deciders: {type: array, items: {type: string}}}
    Decision:
      type: object
      properties:
        layer: {type: string}
        action: {type: string}
        by: {type: string}
        head: {type: string}
        reason: {type: string}
        shown: {type: object}
        model: {type: string}
        inputTokens: {type: integer}
        outputTokens: {type: integer}
        confidenceThousandths: {type: integer}
        self: {type: boolean}
    Review:
      type: object
      properties:
        awaits: {type: string}
        concerns: {type: array, items: {$ref: '#/components/schemas/Concern'}}
        decisions: {type: array, items: {$ref: '#/components/schemas/Decision'}}
        earlier: {type: array, items: {type: string}}
    Lesson: {type: object, required: [forbid], properties: {paths: {type: array, items: {type: string}}, forbid: {type: string}}}
    LearnedRule: {type: object, properties: {id: {type: string}, file: {type: string}}}
    Outcome:
      type: object
      required: [status, proposal]
      properties:
        status: {type: string, enum: [landed, returned, queued, held]}
        proposal: {type: [string, 'null']}
        trunk: {type: [string, 'null']}
        head: {type: [string, 'null']}
        user: {type: string}
        time: {type: string, format: date-time}
        topic: {type: string}
        subject: {type: string}
        commits: {type: array, items: {$ref: '#/components/schemas/LandedCommit'}}
        code: {type: string}
        message: {type: string}
        hint: {type: string}
        next: {type: string, enum: [redo, retry, wait, fix]}
        paths: {type: array, items: {$ref: '#/components/schemas/PathProblem'}}
        retryAfterSeconds: {type: integer}
        turnSeconds: {type: integer}
        run: {type: string}
        log: {type: string}
        remarks: {type: array, items: {type: string}}
        review: {$ref: '#/components/schemas/Review'}
        base: {type: string}
        why: {type: string}
        intent: {type: string}
        diff: {type: string}
        omitted: {type: [string, 'null']}
        version: {type: [string, 'null']}
        suggestedRule: {anyOf: [{$ref: '#/components/schemas/Lesson'}, {type: 'null'}]}
        rule: {$ref: '#/components/schemas/LearnedRule'}
        branch: {type: string}
        worker: {type: string}
        commitCount: {type: integer}
        follows: {type: string}
        body: {type: string}
        mayApprove: {type: boolean}
        since: {type: object, properties: {proposal: {type: string}, diff: {type: string}, omitted: {type: [string, 'null']}}}
    Rule:
      type: object
      required: [id]
      properties:
        id: {type: string}
        file: {type: string}
        paths: {type: array, items: {type: string}}
        forbid: {type: [string, 'null']}
        imports: {type: array, items: {type: string}}
        replace: {type: [string, 'null']}
        hint: {type: string}
        violations: {type: [integer, 'null']}
        files: {type: [integer, 'null']}
    Landing:
      type: object
      required: [commit, subject]
      properties:
        commit: {type: string}
        subject: {type: string}
        user: {type: string}
        time: {type: string, format: date-time}
        proposal: {type: [string, 'null']}
        certified: {type: boolean}
        revertedBy: {type: [string, 'null']}
        intent: {type: [string, 'null']}
        paths: {type: array, items: {type: string}}
        verdict: {type: string}
        reason: {type: [string, 'null']}
        answerable: {type: [string, 'null']}
        note: {type: [object, 'null']}
        diff: {type: string}
        omitted: {type: [string, 'null']}
        branch: {type: string}
        adopted: {type: boolean}
        body: {type: string}
    Entry:
      type: object
      required: [name, kind]
      properties:
        name: {type: string}
        kind: {type: string, enum: [directory, file, symlink, submodule]}
        items: {type: array, items: {$ref: '#/components/schemas/Entry'}}
        count: {type: integer}
        next: {type: [string, 'null']}
    Place:
      type: object
      required: [path, kind]
      properties:
        path: {type: string}
        kind: {type: string, enum: [directory, file, symlink, submodule]}
        commit: {type: [string, 'null']}
        items: {type: array, items: {$ref: '#/components/schemas/Entry'}}
        count: {type: integer}
        text: {type: [string, 'null']}
        bytes: {type: integer}
        firstLine: {type: integer}
        next: {type: [string, 'null']}
    Origin:
      type: object
      required: [commit]
      properties:
        commit: {type: string}
        paths: {type: array, items: {type: string}}
        subject: {type: string}
        user: {type: string}
        time: {type: string, format: date-time}
        intent: {type: [string, 'null']}
        title: {type: string}
        why: {type: string}
    Tally:
      type: object
      required: [landings]
      properties:
        landings: {type: integer}
        waitMs: {type: [integer, 'null']}
        slowWaitMs: {type: [integer, 'null']}
        returns: {type: object, additionalProperties: {type: integer}}
    Lane: {type: object, properties: {name: {type: string}, landings: {type: integer}, queued: {type: integer}, braked: {type: boolean}}}
    HotFile: {type: object, properties: {path: {type: string}, returns: {type: integer}}}
    Activity:
      type: object
      properties:
        start: {type: string, format: date-time}
        stepSeconds: {type: integer}
        steps: {type: array, items: {$ref: '#/components/schemas/Tally'}}
        total: {$ref: '#/components/schemas/Tally'}
        lanes: {type: array, items: {$ref: '#/components/schemas/Lane'}}
        hotFiles: {type: array, items: {$ref: '#/components/schemas/HotFile'}}
    Claim:
      type: object
      required: [resource, action]
      properties: {resource: {type: string}, action: {type: string, enum: [add, modify, remove]}, shape: {type: string}}
    Lease: {type: object, properties: {user: {type: string}, pusher: {type: string}, fades: {type: [string, 'null'], format: date-time}}}
    Intent:
      type: object
      required: [id, kind, state, title]
      properties:
        id: {type: string}
        kind: {type: string, enum: [task, repair, split, plan]}
        state: {type: string, enum: [blocked, open, taken, landed, escalated, withdrawn]}
        title: {type: string}
        why: {type: string}
        paths: {type: array, items: {type: string}}
        priority: {type: integer}
        after: {type: array, items: {type: string}}
        claims: {type: array, items: {$ref: '#/components/schemas/Claim'}}
        conflictsWith: {type: array, items: {type: string}}
        createdBy: {type: string}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        lease: {anyOf: [{$ref: '#/components/schemas/Lease'}, {type: 'null'}]}
        notices: {type: array, items: {$ref: '#/components/schemas/Event'}}
        reason: {type: string}
        proposal: {type: string}
        commit: {type: [string, 'null']}
        duplicate: {type: boolean}
        recent: {type: array, items: {$ref: '#/components/schemas/Origin'}}
        request: {type: string}
        contest: {type: string}
        attemptAt: {type: string}
        lostTo: {type: string}
        waitsFor: {type: string, enum: [answer, budget]}
        failures: {type: integer}
        certified: {type: boolean}
        branch: {type: string}
    Event:
      type: object
      required: [id, type, time, text]
      properties:
        id: {type: string}
        type: {type: string}
        time: {type: string, format: date-time}
        text: {type: string}
        user: {type: string}
        proposal: {type: string}
        intent: {type: string}
        other: {type: string}
        holder: {type: string}
        commit: {type: string}
        code: {type: string}
        paths: {type: array, items: {type: string}}
        lane: {type: string}
        waitedMs: {type: integer}
        request: {type: string}
        branch: {type: string}
        ref: {type: string}
        old: {type: [string, 'null']}
        new: {type: [string, 'null']}
    Webhook:
      type: object
      required: [id]
      properties:
        id: {type: string}
        url: {type: string}
        events: {type: [array, 'null'], items: {type: string}}
        createdBy: {type: string}
        created: {type: string, format: date-time}
        state: {type: string, enum: [ok, failing, gone]}
        delivered: {type: string}
        failures: {type: integer}
        nextAttempt: {type: [string, 'null'], format: date-time}
        lastFailure: {type: [object, 'null']}
        secret: {type: string}
    KeptFile: {type: object, properties: {name: {type: string}, bytes: {type: integer}}}
    Run:
      type: object
      required: [id, check]
      properties:
        id: {type: string}
        check: {type: string}
        purpose: {type: string, enum: [gate, certify, again, bisect, candidate, compare, generate, trial]}
        status: {type: string, enum: [running, passed, failed, timed-out, crashed, no-tests, error, cancelled]}
        summary: {type: string}
        tree: {type: string}
        commit: {type: [string, 'null']}
        proposals: {type: array, items: {type: string}}
        started: {type: string, format: date-time}
        ms: {type: integer}
        tests: {type: [object, 'null'], additionalProperties: {type: integer}}
        failing: {type: array, items: {type: string}}
        files: {type: array, items: {$ref: '#/components/schemas/KeptFile'}}
        runner: {type: [string, 'null']}
        branch: {type: string}
        external: {type: string}
        ref: {type: string}
        offered: {type: string}
        url: {type: [string, 'null']}
        log: {type: string, description: 'Of a trial: the end of its output'}
        inSetup: {type: boolean, description: 'Of a trial: it got no further than its set-up'}
        setupNetwork: {type: boolean, description: 'Of a trial: set-ups have the network'}
        local: {type: boolean, description: 'Of a trial: the server runs checks itself'}
    Spend: {type: object, properties: {tokens: {type: integer}, costMicros: {type: integer}}}
    Budgets:
      type: object
      properties:
        request: {$ref: '#/components/schemas/Spend'}
        user: {$ref: '#/components/schemas/Spend'}
        repository: {$ref: '#/components/schemas/Spend'}
        spentForYou: {$ref: '#/components/schemas/Spend'}
        spentInAll: {$ref: '#/components/schemas/Spend'}
    Attempt:
      type: object
      required: [ending]
      properties:
        ending: {$ref: '#/components/schemas/Ending'}
        user: {type: string}
        model: {type: string}
        text: {type: string}
        spent: {$ref: '#/components/schemas/Spend'}
        time: {type: string, format: date-time}
        newFiles: {type: array, items: {type: string}}
    Attempts:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Attempt'}}
        next: {type: [string, 'null']}
        failures: {type: integer}
        overBudget: {type: [string, 'null']}
    CandidateCheck: {type: object, properties: {name: {type: string}, run: {type: string}, ok: {type: boolean}, optional: {type: boolean}}}
    Entrant:
      type: object
      required: [intent]
      properties:
        intent: {type: string}
        proposal: {type: [string, 'null']}
        user: {type: [string, 'null']}
        changedLines: {type: integer}
        tested: {type: boolean}
        lostBecause: {type: [string, 'null']}
        checks: {type: array, items: {$ref: '#/components/schemas/CandidateCheck'}}
    Contest:
      type: object
      required: [id]
      properties:
        id: {type: string}
        ended: {type: boolean}
        winner: {type: [string, 'null']}
        entrants: {type: array, items: {$ref: '#/components/schemas/Entrant'}}
    Release:
      type: object
      required: [id, commit, state]
      properties:
        id: {type: string}
        commit: {type: string}
        state: {type: string, enum: [queued, running, released, failed, skipped]}
        restores: {type: [string, 'null']}
        by: {type: [string, 'null']}
        tries: {type: integer}
        created: {type: string, format: date-time}
        ended: {type: [string, 'null'], format: date-time}
        url: {type: [string, 'null']}
        summary: {type: [string, 'null']}
    Exchange: {type: object, properties: {questions: {type: array, items: {type: string}}, answer: {type: [string, 'null']}}}
    Task:
      type: object
      required: [title]
      properties:
        key: {type: string}
        title: {type: string}
        why: {type: string}
        paths: {type: array, items: {type: string}}
        priority: {type: integer}
        after: {type: array, items: {type: string}}
        claims: {type: array, items: {$ref: '#/components/schemas/Claim'}}
    Request:
      type: object
      required: [id, text, stage]
      properties:
        id: {type: string}
        text: {type: string}
        stage: {type: string, enum: [proposed, needs-answer, building, checking, shipped, not-built]}
        reason: {type: [string, 'null']}
        needsPerson: {type: boolean}
        held: {type: [string, 'null']}
        createdBy: {type: string}
        created: {type: string, format: date-time}
        plan: {type: string}
        exchanges: {type: array, items: {$ref: '#/components/schemas/Exchange'}}
        tasks: {type: array, items: {$ref: '#/components/schemas/Intent'}}
        spent: {anyOf: [{$ref: '#/components/schemas/Spend'}, {type: 'null'}]}
        budget: {anyOf: [{$ref: '#/components/schemas/Spend'}, {type: 'null'}]}
        release: {anyOf: [{$ref: '#/components/schemas/Release'}, {type: 'null'}]}
        duplicate: {type: boolean}
        criteria: {type: array, items: {$ref: '#/components/schemas/Criterion'}}
    Criterion:
      type: object
      required: [text, isCommand, state]
      properties:
        text: {type: string}
        isCommand: {type: boolean}
        state: {type: string, enum: [open, met, unmet, undecided]}
        reason: {type: [string, 'null']}
        quotes: {type: array, items: {type: string}}
        model: {type: [string, 'null']}
        tickedBy: {type: [string, 'null']}
        commit: {type: [string, 'null']}
    Test:
      type: object
      required: [id, check, name]
      properties:
        id: {type: string}
        check: {type: string}
        name: {type: string}
        failures: {type: integer}
        lastFailure: {type: [string, 'null']}
        flakes: {type: integer}
        lastFlake: {type: [string, 'null']}
        intent: {type: [string, 'null']}
        quarantine: {type: [object, 'null'], properties: {until: {type: string, format: date-time}, by: {type: string}, reason: {type: string}}}
    SshKey:
      type: object
      required: [id]
      properties: {id: {type: string}, user: {type: string}, fingerprint: {type: string}, label: {type: string}, created: {type: string, format: date-time}}
    User:
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {$ref: '#/components/schemas/Role'}
        repos: {type: [array, 'null'], items: {type: string}}
        created: {type: string, format: date-time}
        sshKeys: {type: array, items: {$ref: '#/components/schemas/SshKey'}}
        token: {type: string}
        tokenId: {type: string}
        sponsor: {type: [string, 'null']}
        groups: {type: array, items: {type: string}}
        identity: {type: [string, 'null']}
    Token:
      type: object
      required: [id]
      properties:
        id: {type: string}
        user: {type: string}
        role: {$ref: '#/components/schemas/Role'}
        repos: {type: [array, 'null'], items: {type: string}}
        label: {type: string}
        created: {type: string, format: date-time}
        expires: {type: [string, 'null'], format: date-time}
        parent: {type: [string, 'null']}
        token: {type: string}
        worker: {type: [string, 'null']}
    TokenRequest:
      type: object
      properties:
        role: {$ref: '#/components/schemas/Role'}
        repos: {type: [array, 'null'], items: {type: string}}
        seconds: {type: integer}
        label: {type: string}
        worker: {type: string}
    Revoked: {type: object, required: [revoked], properties: {revoked: {type: array, items: {type: string}}}}
    SigningKey:
      type: object
      required: [id]
      properties:
        id: {type: string}
        alg: {type: string}
        publicKey: {type: string}
        since: {type: [string, 'null'], format: date-time}
        until: {type: [string, 'null'], format: date-time}
    Route: {type: object, required: [method, path], properties: {method: {type: string}, path: {type: string}}}
