"""Who may use each URL."""

from django.urls import get_resolver

from annotate.models import Role

PUBLIC, SIGNED_IN = -1, 0
ANNOTATOR, CURATOR, MANAGER = Role

# A new URL needs a place here. After a colon comes the kind of object that its `pk` names.
LOWEST = {
    PUBLIC: "health link login logout",
    SIGNED_IN: """
        projects password tokens token-revoke:token docs api-projects api-password api-tokens api-token:token api-schema
    """,
    ANNOTATOR: """
        class-colours api-classes
        project posts dictionaries label post:post post-history:post post-restore:post
        reading-list:reading-list
        guidelines flags api-project api-posts api-post:post api-progress api-dictionaries api-dictionary-terms
        api-next api-annotation:post api-history:post api-restore:post api-flag-post:post
        api-add-term:post api-flags api-span-concept api-guidelines api-concepts
    """,
    CURATOR: """
        agreement agreement-csv api-agreement api-agreement-csv post-details:post
        dictionary-export api-dictionary-export dictionary-change dictionary-imports lexicon-undo:term-record
        api-dictionary-imports api-dictionary-undo:term-import dictionary-history api-dictionary-history
        api-vocabulary-imports api-vocabulary-undo:vocabulary-import phrase-history api-phrase-history
        job-progress:job job-cancel:job api-jobs api-job:job api-job-cancel:job
        flag-resolve:flag disputes adjudicate:post api-flag:flag api-next-dispute api-adjudication:post
        api-take-version:post
        exports export-file api-export
        runs run:run run-chart:run retrain learning-curve learning-curve-chart
        language-model api-language-model
        api-runs api-run:run api-retrain api-learning-curve
        models model:model model-file:model api-models api-model:model api-model-file:model api-tag
        readers reader:reader reader-file:reader api-readers api-reader:reader api-reader-file:reader
        review review-sentences api-review-terms api-review-sentences api-review-sentence:sentence
        findings findings-drug findings-signals findings-serious findings-sentences findings-correct:post
        findings-update findings-file api-findings api-findings-drugs api-findings-serious api-findings-signals
        api-findings-outcomes api-findings-doses api-findings-trend api-findings-sentences api-findings-heat-map
        api-findings-update api-serious-events api-findings-file api-findings-correction:post
        findings-split findings-changes findings-dismiss api-findings-stops api-findings-changes
        check checks check-undo:check api-checks api-checks-next api-checks-phrase api-check:check
        audits audit:audit audit-sample:audit api-audits api-audit:audit api-audit-sample:audit
        drugs drug-names drug-groups drug-decisions drug-decision-undo:drug-decision
        api-drugs api-drug-groups api-drug-decisions api-drug-decision-undo:drug-decision
        exclusions exclude-post:post exclusion-undo:exclusion languages
        api-exclusions api-exclusions-undo api-exclusion-undo:exclusion api-languages
        reports report:report report-tables:report api-reports api-report:report api-report-tables:report
        api-study-details
        vocabulary concept-options review-phrases review-phrase:phrase
        api-code api-vocabulary api-review-phrases api-review-phrase:phrase
        experiments experiment:experiment experiment-change:experiment experiment-file:experiment
        api-experiments api-experiment-estimate api-experiment:experiment api-experiment-cells:experiment
        api-experiment-cancel:experiment api-experiment-resume:experiment api-experiment-file:experiment
    """,
    MANAGER: """
        classes class-change api-class project-history api-project-history
        project-settings project-erase post-erase:post api-project-erase api-post-erase:post
        members member-role:member member-remove:member member-password-link:member invitation-withdraw:invitation
        api-members api-member:member api-member-password-link:member api-invitations api-invitation:invitation
        imports import:import import-discard:import import-undo:import stored-columns api-stored-columns
        api-imports api-import:import api-import-preview:import api-import-start:import api-import-undo:import
        study-details report-delete:report
        model-choose:model api-model-choose:model reader-choose:reader api-reader-choose:reader
    """,
}
# Where writing needs more than reading.
LOWEST_TO_WRITE = {"api-classes": MANAGER, "api-project": MANAGER, "guidelines": MANAGER, "api-guidelines": MANAGER}
LOWEST_TO_WRITE |= {"api-study-details": MANAGER, "api-report": MANAGER, "api-dictionary-terms": CURATOR}
LOWEST_TO_WRITE |= {"language-model": MANAGER, "api-language-model": MANAGER}

RULES = {
    entry.partition(":")[0]: (level, entry.partition(":")[2])
    for level, entries in LOWEST.items()
    for entry in entries.split()
}


def routes(patterns=None, parts=()):
    """Yield each URL's name, and the names of its variable parts."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parts, *each.pattern.converters)
        yield from routes(each.url_patterns, own) if hasattr(each, "url_patterns") else [(each.name, own)]


def path_values(name, parts, ids, slug="trial"):
    """Return the variable parts of a URL that points at real objects."""
    values = {"slug": slug, "code": "SD", "pk": ids.get(RULES[name][1]), "version": ids["version"]}
    values["name"] = "findings.csv" if "findings" in name else "report.csv"
    return {part: values.get(part, "unknown") for part in parts}
