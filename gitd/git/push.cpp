#include "gitd/git/push.hpp"

#include <fmt/core.h>

#include "gitd/git/report.hpp"
#include "gitd/git/tag_check.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/os/log.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "hooks/receive/options.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using Kind = RefPurpose::Kind;

constexpr std::size_t huge_object_bytes_min = 8 * mebibyte;

}  // namespace

Push::Push(Pool& git_pool, IncomingPush incoming, PushRequest request)
    : git_pool_(&git_pool),
      repository_(std::move(incoming.repository)),
      pusher_(std::move(incoming.pusher)),
      request_(std::move(request)),
      output_(std::move(incoming.output)),
      delayed_from_(incoming.delayed_from),
      term_(repository_->term()) {
    judge();
    // The `json` option is honoured even if another option is malformed.
    options_.json = options_.json || std::ranges::find(request_.options, "json") != request_.options.end();
}

void Push::judge() {
    const Ledger ledger = repository_->ledger();
    const auto policy = repository_->policy_at(ledger.head.tree);
    for (RefUpdate& update : request_.updates) {
        auto purpose = judge_ref(update, pusher_, {repository_->settings().trunk, &ledger, policy.get()});
        if (purpose && purpose->kind == Kind::proposal &&
            (pending_proposal() != nullptr || (request_.atomic && request_.updates.size() > 1))) {
            purpose = refuse(Code::forbidden,
                             "a proposal is decided on its own, not with another or as part of an atomic push",
                             "push it separately");
        }
        if (purpose && purpose->kind == Kind::import && repository_->upstream()) {
            purpose = refuse(Code::trunk_protected, "trunk comes from this repository's upstream, which is still empty",
                             "push the first history there");
        }
        commands_.push_back({std::move(update), purpose.value_or(RefPurpose{}),
                             purpose ? std::nullopt : std::optional(purpose.error())});
    }
    if (auto options = parse_options(request_.options, pusher_.role)) {
        options_ = std::move(*options);
    } else {
        refuse_pending(options.error());
    }
    if (!repository_->admit_push(pusher_.user)) {
        refuse_pending(Refusal::of(Code::busy,
                                   fmt::format("{} is pushing more than {} times a second (user_pushes_per_second_max)",
                                               pusher_.user, repository_->limits().user_pushes_per_second_max),
                                   "push again in a second"));
    }
    if (repository_->is_server_stopping()) {
        refuse_pending(Refusal::of(Code::busy, "the server is stopping", "push again when it is back"));
    }
    refuse_obstructed();
}

std::vector<Push::Command*> Push::pending_refs() {
    std::vector<Command*> pending;
    for (Command& command : commands_) {
        if (!command.refusal && command.purpose.kind != Kind::proposal && !refs_updated_) {
            pending.push_back(&command);
        }
    }
    return pending;
}

Push::Command* Push::pending_proposal() {
    const auto found = std::ranges::find_if(
        commands_, [](const Command& command) { return !command.refusal && command.purpose.kind == Kind::proposal; });
    return found == commands_.end() ? nullptr : &*found;
}

bool Push::wants_objects() const {
    return std::ranges::any_of(commands_, [](const Command& command) { return !command.refusal && command.update.to; });
}

bool Push::has_undecided() const {
    return std::ranges::any_of(commands_, [](const Command& command) { return !command.refusal; });
}

bool Push::only_proposes() const {
    return commands_.size() == 1 && commands_.front().purpose.kind == Kind::proposal;
}

/// After a change of term, what the push found in the repository may have been part of a record that never reached the
/// journal.
bool Push::term_has_ended() const {
    return term_ != repository_->term();
}

void Push::refuse_pending(const Refusal& refusal) {
    for (Command* command : pending_refs()) {
        command->refusal = refusal;
    }
    if (Command* proposal = pending_proposal()) {
        proposal->refusal = refusal;
    }
}

void Push::refuse_protected() {
    const Ledger ledger = repository_->ledger();
    const auto policy = repository_->policy_at(ledger.head.tree);
    for (Command* command : pending_refs()) {
        if (auto allowed =
                check_protection(command->update, pusher_, {repository_->settings().trunk, &ledger, policy.get()});
            !allowed) {
            command->refusal = std::move(allowed.error());
        }
    }
}

void Push::refuse_obstructed() {
    const std::vector<Command*> pending = pending_refs();
    std::vector<RefUpdate> updates;
    updates.reserve(pending.size());
    for (const Command* command : pending) {
        updates.push_back(command->update);
    }
    const auto obstacles = repository_->store().refs().obstacles(updates);
    for (std::size_t at = 0; at < pending.size(); ++at) {
        if (obstacles[at]) {
            pending[at]->refusal =
                Refusal::of(Code::conflict, fmt::format("{} cannot be updated: {}", updates[at].name, *obstacles[at]),
                            "git fetch, look at what is there now, then push again");
        }
    }
    apply_atomicity();
}

void Push::refuse_tags_off_trunk() {
    std::vector<RefUpdate> updates;
    std::vector<Command*> tags;
    for (Command* command : pending_refs()) {
        updates.push_back(command->update);
        if (command->update.name.starts_with("refs/tags/")) {
            tags.push_back(command);
        }
    }
    if (tags.empty() || !repository_->head().tip) {
        return;
    }
    const Command* proposal = pending_proposal();
    const TagCheck check(*repository_, quarantine_->pushed(), proposal != nullptr ? proposal->update.to : Oid{},
                         updates);
    for (Command* tag : tags) {
        if (auto passed = check.check(tag->update); !passed) {
            tag->refusal = std::move(passed.error());
        }
    }
}

void Push::apply_atomicity() {
    const auto refused =
        std::ranges::find_if(commands_, [](const Command& command) { return command.refusal.has_value(); });
    if (request_.atomic && refused != commands_.end()) {
        refuse_pending(Refusal::of(refused->refusal->code,
                                   fmt::format("the push is atomic, and {} was refused", refused->update.name), {}));
    }
}

/// Only an admin brings in old history, and whatever is proposed is new.
Strictness Push::strictness() const {
    return pusher_.role >= Role::admin ? Strictness::history : Strictness::strict;
}

void Push::run_step(const std::function<void()>& step) {
    if (!guarded("a push failed", {{"repository", repository_->settings().name}, {"user", pusher_.user}}, step)) {
        fail({ErrorKind::internal, "the server could not read or store the push; its log has the cause", {}});
    }
}

void Push::in_git_pool(std::function<void()> step) {
    git_pool_->post_for(pusher_.user, [self = shared_from_this(), step = std::move(step)] { self->run_step(step); });
}

void Push::fail(const Error& error) {
    const Refusal refusal = refusal_for(error);
    uncertain_ = error.kind == ErrorKind::uncertain;
    refuse_pending(refusal);
    // Git shows a pack's failure in place of each ref's own, so that form is for when there is no ref to blame.
    pack_error_ = commands_.empty() ? summarize(refusal) : "";
    report(std::nullopt);
}

void Push::start(std::shared_ptr<PackReader> pack) {
    if (request_.side_band) {
        output_->keep_alive(std::string(keep_alive_packet));
    }
    quarantine_.emplace(repository_, pusher_);
    if (!pack) {
        run_step([this] { check_refs(); });
    } else if (pack->spooled_file().empty()) {
        run_step([&] { unpack(*pack); });
    } else {
        in_git_pool([this, pack] { unpack(*pack); });
    }
}

void Push::unpack(PackReader& pack) {
    const auto progress = [this](std::string_view text) { tell(request_.quiet ? "" : text); };
    if (auto unpacked = quarantine_->unpack(pack, strictness(), progress); !unpacked) {
        fail(unpacked.error());
        return;
    }
    for (Command& command : commands_) {
        const auto type =
            command.update.to && !command.refusal ? quarantine_->type_of(command.update.to) : ObjectType::commit;
        const bool any_type = command.purpose.kind != Kind::proposal && !command.update.name.starts_with("refs/heads/");
        if (!type) {
            command.refusal =
                refusal_for({ErrorKind::not_found, fmt::format("object {} is missing", command.update.to.hex()), {}});
        } else if (type != ObjectType::commit && !any_type) {
            command.refusal =
                Refusal::of(Code::invalid_object,
                            fmt::format("{} is a {}, not a commit", command.update.to.abbreviated(), name_of(*type)),
                            "push a commit; for a tag, that is TAG^{commit}");
        }
    }
    refuse_tags_off_trunk();
    apply_atomicity();
    check_refs();
}

std::vector<Oid> Push::pending_tips() {
    std::vector<Oid> tips;
    for (const Command* command : pending_refs()) {
        if (command->update.to) {
            tips.push_back(command->update.to);
        }
    }
    return tips;
}

void Push::check_refs() {
    const std::vector<Oid> tips = pending_tips();
    // Git has checked a spooled pack whole. A second walk would cost an admin's import more memory than it is worth.
    if (tips.empty() || quarantine_->is_spooled()) {
        const auto sound = tips.empty() || strictness() == Strictness::history ? Result<void>{}
                                                                               : quarantine_->check_spooled_depth(tips);
        sound ? check_proposal() : fail(sound.error());
        return;
    }
    auto checked = quarantine_->check(tips, strictness(), true);
    if (!checked) {
        fail(checked.error());
        return;
    }
    for_refs_ = std::move(*checked);
    check_files_then(for_refs_.for_git, [this] { pack_ahead_then(for_refs_.objects, [this] { check_proposal(); }); });
}

void Push::check_proposal() {
    if (Command* proposal = pending_proposal()) {
        auto checked = quarantine_->check({&proposal->update.to, 1}, Strictness::strict, false);
        if (checked) {
            for_proposal_ = std::move(*checked);
        } else {
            proposal->refusal = refusal_for(checked.error());
        }
    }
    check_files_then(for_proposal_.for_git,
                     [this] { pack_ahead_then(for_proposal_.objects, [this] { store_refs(); }); });
}

void Push::store_refs() {
    const std::size_t pending = pending_refs().size();
    if (pending == 0) {
        propose();
        return;
    }
    if (auto obstacle = repository_->write_obstacle()) {
        fail(*obstacle);
        return;
    }
    if (quarantine_->is_spooled()) {
        auto installed = term_has_ended() ? std::unexpected(not_leading())
                                          : quarantine_->install_spooled(pending_tips(), pending == commands_.size());
        if (!installed) {
            fail(installed.error());
            return;
        }
        crash_point("import-installed");
    }
    const auto self = shared_from_this();
    RefPush push{{},
                 [self] { return self->choose_moves(); },
                 [self](const Result<void>& committed) { self->run_step([&] { self->finish_refs(committed); }); }};
    for (const Command* command : pending_refs()) {
        if (command->purpose.kind == Kind::import) {
            edit_refs(*repository_,
                      [self](const CommitRefs& commit) { self->run_step([&] { self->import_trunk(commit); }); });
            return;
        }
        push.names.push_back(command->update.name);
    }
    repository_->ref_pushes().add(std::move(push));
}

void Push::check_files_then(const ObjectSet& files, std::function<void()> next) {
    if (files.all().empty()) {
        next();
        return;
    }
    in_git_pool([this, &files, next = std::move(next)] {
        if (auto passed = quarantine_->check_with_git(files); passed) {
            next();
        } else {
            fail(passed.error());
        }
    });
}

void Push::pack_ahead_then(const ObjectSet& pushed, std::function<void()> next) {
    for (const NewObject& object : pushed.all()) {
        if (object.held->data.size() >= huge_object_bytes_min) {
            huge_objects_.push_back(object.held);
        }
    }
    std::vector<NewObject> files = AheadPack::large_files_of(pushed, repository_->store());
    if (files.empty() || repository_->write_obstacle()) {
        next();
        return;
    }
    in_git_pool([this, files = std::move(files), next = std::move(next)] {
        repository_->attempt("large files could not be packed ahead, and go through the journal", [&] {
            ahead_packs_.push_back(std::make_shared<const AheadPack>(files, repository_->scratch()));
            repository_->store().offer_pack(ahead_packs_.back());
        });
        next();
    });
}

void Push::import_trunk(const CommitRefs& commit) {
    auto edit = choose_moves();
    Oid imported;
    for (const Command* command : pending_refs()) {
        imported = command->purpose.kind == Kind::import ? command->update.to : imported;
    }
    const LayeredObjects objects(for_refs_.objects, repository_->store());
    finish_refs(edit ? commit(std::move(*edit), imported, objects) : pass_on(edit));
}

Result<RefEdit> Push::choose_moves() {
    if (!repository_->context().screen->still_allowed(pusher_)) {
        return ft::fail(ErrorKind::forbidden, "the token or key that pushed this has been revoked");
    }
    if (term_has_ended()) {
        return std::unexpected(not_leading());
    }
    // Refs may have moved, or come to be protected, while the pack arrived.
    refuse_protected();
    refuse_obstructed();
    std::vector<RefMove> moves;
    for (const Command* command : pending_refs()) {
        moves.push_back({command->update, moves.empty() ? for_refs_.objects.all() : std::vector<NewObject>{}, {}});
    }
    return RefEdit{std::move(moves), pusher_.user};
}

void Push::finish_refs(const Result<void>& committed) {
    if (!committed) {
        fail(committed.error());
        return;
    }
    refs_updated_ = true;
    propose();
}

void Push::propose() {
    const Command* proposal = pending_proposal();
    quarantine_.reset();
    if (proposal == nullptr) {
        report(std::nullopt);
        return;
    }
    if (term_has_ended()) {
        fail(not_leading());
        return;
    }
    Submission submission{pusher_,
                          proposal->update.to,
                          proposal->purpose.topic,
                          options_,
                          repository_->now(),
                          for_proposal_.kept_since,
                          std::exchange(for_proposal_.objects, {}).all()};
    submission.delayed_from = delayed_from_;
    submission.branch = proposal->purpose.branch;
    const auto reply = [self = shared_from_this()](Outcome outcome) {
        self->repository_->attempt("tags cannot be read", [&] {
            std::ranges::move(remarks_on_stranded_tags(*self->repository_, outcome.commits),
                              std::back_inserter(outcome.remarks));
        });
        // With wait=no, a proposal that is held is as durably queued as it was the first time.
        if (outcome.status != Status::held || self->options_.wait) {
            self->pending_proposal()->refusal = outcome.refusal;
        }
        self->report(outcome);
    };
    // The reply keeps this alive for as long as the writer may call. Git asks for quiet whenever it has no terminal, as
    // for every agent, and those too must learn what they are waiting for.
    submit_proposal(*repository_, std::move(submission), reply,
                    [this](std::string_view line) { tell(printable(line) + '\n'); });
}

}  // namespace ft
