"""Why a question is asked: the chain of rules from it up to the goal."""

from collections.abc import Sequence

from expert.engine.backward.subgoals import OpenGoal
from expert.explain import wording
from expert.explain.explanation import Explanation, ProofStep
from expert.inputs.questions import Question
from expert.locales.presenter import Presenter
from expert.model.logic import Atom, Var, is_computed
from expert.model.terms import Role, Statement, meet

LONGEST_CHAIN = 12


def why(need: OpenGoal, goals: Sequence[Atom]) -> Explanation:
    """Explain a question: it is the root, and each step below it is a rule that waits on the step before."""
    question: Question = need.path()[-1].question
    gettext, links = question.presenter.language.gettext, _links(need, goals)
    heading = (
        gettext("%(term)s is needed", term=question.subject)
        if links
        else gettext("%(term)s is asked for its own sake", term=question.subject)
    )
    root = ProofStep("statement", heading)
    for place, link in enumerate(links):
        if place == LONGEST_CHAIN - 1 and len(links) > LONGEST_CHAIN:
            more = gettext("and so on, through %(count)s more rules", count=len(links) - LONGEST_CHAIN)
            root.children.append(ProofStep("working", more))
        if place < LONGEST_CHAIN - 1 or place == len(links) - 1:
            root.children.append(_link(question.presenter, link, first=not place, last=place == len(links) - 1))
    return Explanation([root])


def purpose(need: OpenGoal, goals: Sequence[Atom]) -> str:
    """Why a question is asked, in a plain sentence, followed by the nearest rule's BECAUSE."""
    presenter: Presenter = need.path()[-1].question.presenter
    gettext, links = presenter.language.gettext, _links(need, goals)
    aims = [f"“{aim}”" for aim in dict.fromkeys(_aim(presenter, link) for link in links) if aim]
    if len(aims) > 1:
        sentence = gettext("It helps to decide %(statement)s, and so %(goal)s.", statement=aims[0], goal=aims[-1])
    elif aims:
        sentence = gettext("It helps to decide %(statement)s.", statement=aims[0])
    else:
        sentence = gettext("It helps to decide what to do.") if links else gettext("The answer is part of the result.")
    return f"{sentence} {next((link.rule.because for link in links if link.rule and link.rule.because), '')}".strip()


def _links(need: OpenGoal, goals: Sequence[Atom]) -> list[OpenGoal]:
    """The rules from the question upwards, each once, as far as the first that concludes a goal."""
    links = need.waiting_rules()
    links = [link for k, link in enumerate(links) if k + 1 == len(links) or links[k + 1].rule is not link.rule]
    nearest = next((place for place, link in enumerate(links) if _concludes(link, goals)), len(links))
    return links[: nearest + 1]


def _target(link: OpenGoal) -> Statement | None:
    """What a waiting rule would conclude, with None for what is not yet known. An action has no target."""
    if link.clause is None:
        return None
    relation, columns = link.clause.conclusion.relation, link.clause.conclusion.columns
    return Statement(
        relation,
        tuple(link.binding.get(x) if isinstance(x, Var) else None if is_computed(x) else x for x in columns),
    )


def _concludes(link: OpenGoal, goals: Sequence[Atom]) -> bool:
    target = _target(link)
    return target is not None and any(
        goal.relation is target.relation and meet(goal.pattern({}), target.row) is not None for goal in goals
    )


def _aim(presenter: Presenter, link: OpenGoal) -> str:
    target = _target(link)
    if target is None or target.relation.role == Role.BID:
        return ""
    return presenter.term(target) if target.relation.role else presenter.statement(target)


def _link(presenter: Presenter, link: OpenGoal, first: bool, last: bool) -> ProofStep:
    gettext, rule, clause = presenter.language.gettext, link.rule, link.clause
    assert rule
    if clause is None:
        aim = gettext("to decide whether to act")
    elif (relation := clause.conclusion.relation).role == Role.BID:
        aim = gettext("which competes in the group %(group)s", group=relation.attribute.name)
    else:
        text, target = _aim(presenter, link), _target(link)
        if target and not relation.role and relation.valued and target.value is not None:
            aim = gettext("to find out whether %(statement)s", statement=text)
        else:
            aim = gettext("to find out about %(statement)s", statement=text)
        aim = gettext("%(aim)s, which is the goal", aim=aim) if last and not relation.role else aim
    notes = [*wording.quoted_rule(rule, link.binding, presenter), *wording.because(rule, presenter)]
    values = {"rule": wording.rule_name(rule, presenter), "aim": aim}
    text = gettext("by %(rule)s, %(aim)s", **values) if first else gettext("and that by %(rule)s, %(aim)s", **values)
    return ProofStep("rule", text, notes=notes)
