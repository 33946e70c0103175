"""The published JSON Schema of results. To renew it: python -m tests.report.test_result_schema"""

import json
import operator
from functools import reduce
from typing import Annotated

import pytest
from jsonschema import Draft202012Validator
from pydantic import Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from audit_core import audit, hunt, load_result
from audit_core.present.saved import FIELDS_HEADING
from audit_core.questions.kinds import KINDS
from audit_core.version import FORMAT_VERSION
from tests.helpers import ROOT
from tests.release.test_stored_files import RESULTS, STORED

PUBLISHED = ROOT / "docs" / "result.schema.json"


class WithoutRepeats(GenerateJsonSchema):
    """Leaves out each field's title, which is only its name again, and the list of fields that `help` shows."""

    def field_title_should_be_set(self, schema):
        return False

    def model_schema(self, schema):
        found = super().model_schema(schema)
        return found | {"description": found["description"].partition(FIELDS_HEADING)[0].strip()}


def result_schema():
    any_result = Annotated[reduce(operator.or_, KINDS.values()), Field(discriminator="kind")]
    kinds = TypeAdapter(any_result).json_schema(mode="serialization", schema_generator=WithoutRepeats)
    return {
        "$schema": WithoutRepeats.schema_dialect,
        "title": "A result of Tight Audit",
        "type": "object",
        "required": ["format_version", "kind"],
        "properties": {"format_version": {"const": FORMAT_VERSION}},
        "oneOf": kinds["oneOf"],
        "$defs": kinds["$defs"],
    }


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(json.loads(PUBLISHED.read_bytes()))


def test_the_published_schema_is_current(validator):
    Draft202012Validator.check_schema(validator.schema)
    assert validator.schema == result_schema(), __doc__


@pytest.mark.parametrize("name", RESULTS)
def test_a_reopened_result_fits_it(validator, name):
    validator.validate(load_result(STORED / f"{name}.json").to_dict())


def test_new_results_fit_it_and_damaged_ones_do_not(validator):
    found = hunt(engine="simulated", options={"fault": "fixed-seed"}, pair="paper", runs=100, jobs=1)
    for result in (found, audit(engine="simulated", claim="approx", runs=60, jobs=1)):
        validator.validate(saved := result.to_dict())
        for damage in ({"verdict": "safe"}, {"kind": "trace"}, {"runs": -1}, {"format_version": 1}):
            assert not validator.is_valid(saved | damage)


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(result_schema(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
