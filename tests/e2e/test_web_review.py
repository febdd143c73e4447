"""The conversation, and the pages of proposals, in a real browser."""
import pytest
from harness import wait_for
from test_conversation import decide
from test_web import FILES, MARKUP, visit


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def test_comment_ask_for_changes_see_what_changed_and_approve(browser, repo):
    agent, colleague = repo.clone(), repo.server.add_user("member")
    first = agent.change({"src/rate.ts": "one\nthree\n", "b": "kept\n"}, "review", message="Raise it\n\nIt is slow\n")
    visit(browser, repo, user=colleague)
    browser.see("your review")
    browser.click("Raise it")
    browser.see("It is slow", ".prose")
    browser.all("[aria-label='Comment on line 2']")[-1].click()
    browser.fill("text", MARKUP)
    browser.click("Comment", "dialog button")
    browser.see(MARKUP, ".code .comment")
    browser.click("Ask for changes…")
    browser.fill("reason", "Say four")
    browser.click("Send it back")
    browser.see("It waits for its author")
    asked = repo.api("GET", f"/proposals/{first.proposal}/comments")["items"][0]
    assert (asked["path"], asked["line"]) == ("src/rate.ts", 2)
    repo.api("POST", f"/proposals/{first.proposal}/comments", {"text": "Will do", "replyTo": asked["id"]}, agent.user)
    browser.see("Will do", ".code .reply")

    agent.amend({"src/rate.ts": "one\nfour\n"})
    second = agent.propose().refused("held")
    browser.see(f"It goes on as proposal {second.proposal}")
    visit(browser, repo, f"review/{second.proposal}", colleague)
    browser.see(f"Changed since proposal {first.proposal}")
    browser.see("Say four", ".row")
    assert "-three" in browser.text() and "on an earlier revision" in browser.text() and not browser.all("main b")
    browser.click("Approve…")
    browser.click("Approve", "dialog button")
    browser.see("Landed")


def test_held_commits_have_one_title_and_a_stacked_change_no_approval(browser, repo):
    agent = repo.clone()
    agent.commit({"a": ""}, "First\n")
    held = agent.change({"infra/deploy": "2\n"}, message="Second\n").proposal
    stacked = agent.change({"b": ""}).proposal
    visit(browser, repo, "review")
    browser.click("Second (2 commits)")
    browser.see("Second (2 commits)", "h1")
    browser.click("Approve…")
    browser.see("This approves 2 commits")
    visit(browser, repo, f"review/{stacked}")
    browser.see(f"Decide on proposal {held} first")
    assert "Approve" not in browser.text()


def test_a_returned_proposal_shows_the_landing_in_the_way(browser, repo):
    landed = repo.propose({"src/rate.ts": "one\ntheirs\n"}).landed()
    returned = repo.propose({"src/rate.ts": "one\nmine\n"}, message="My change\n").proposal
    visit(browser, repo, f"review/{returned}")
    browser.see("My change", "h1")
    assert all(words in browser.text() for words in ("+theirs", "+mine"))
    browser.click(landed[:7])
    browser.see("Intact")


def test_the_inbox_tells_of_a_rejection_until_it_is_read(browser, repo):
    author = repo.server.add_user("member")
    decide(repo, repo.server.owner, "reject", repo.propose({"infra/deploy": "2\n"}, user=author).outcome, "Not today")
    visit(browser, repo, user=author)
    browser.see("Not today")
    browser.click("Mark as read")
    wait_for(lambda: "Your inbox" not in browser.text(), "the inbox to empty")


def test_a_rejection_names_its_rule_and_a_changed_ending_is_marked(browser, repo):
    held = repo.propose({"infra/deploy": "1\r\n"}).proposal
    visit(browser, repo, f"review/{held}")
    browser.see("CRLF", ".added")
    browser.click("Reject…")
    browser.fill("reason", "No")
    browser.click("Add a rule", "label")
    browser.fill("forbid", "never")
    browser.click("Reject", "dialog button")
    browser.see(f"The rule rejected-{held}")
