import pytest

from trueup.kernel.personal import find_personal_data


@pytest.mark.parametrize("setting", ["{}", "Use ({}), then {}.", "联系{}。"])
@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("an e-mail address", "given.family@example.com"),
        ("an e-mail address", "mailto:gfamily+shop@mail.example.co.uk"),
        ("an e-mail address", "gfamily＠example.com"),
        ("a phone number", "+44 20 7946 0958"),
        ("a phone number", "+12025550143"),
        ("a phone number", "(202) 555-0143"),
        ("a phone number", "202-555-0143"),
        ("a phone number", "phone: 020 7946 0958"),
        ("a phone number", "手机号：13800138000"),
        ("a payment card number", "4111 1111 1111 1111"),
        ("a payment card number", "5555555555554444"),
        ("a payment card number", "3782-822463-10005"),
        ("an IBAN", "DE89 3704 0044 0532 0130 00"),
        ("an IBAN", "GB82WEST12345698765432"),
        ("a social security number", "078-05-1120"),
        ("a social security number", "SSN: 078051120"),
        ("a national insurance number", "AB 12 34 56 C"),
        ("a national id number", "11010519491231002X"),
        ("a national id number", "111.444.777-35"),
    ],
)
def test_personal_data_is_named_by_its_kind(kind, data, setting):
    assert find_personal_data(setting.replace("{}", data)) == kind


@pytest.mark.parametrize(
    "text",
    [
        "support@example.com",
        "dev-team+ci@example.com",
        "no-reply@example.com",
        "1234+handle@users.noreply.example.com",
        "git@example.com:org/repo.git",
        "handle@example.com:/srv/app",
        "ssh -p 22 handle@example.com",
        "https://handle@example.com",
        "pkg@1.2.3 and pkg@1.0.0-beta.rc and @scope/pkg@latest",
        "facts/x/y@12",
        "icon@2x.png",
        "getty@tty1.service",
    ],
)
def test_an_at_sign_that_reaches_no_person_passes(text):
    assert find_personal_data(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 12:30:45.123456+01:00",
        "1767225600 1767225600000 1767225600000000",
        "v10.0.19045.3803+20260301123045",
        "192.168.100.200",
        "mobile 192.168.100.200",
        "mobile: 2026-03-01 12:30",
        "123e4567-4111-1111-1111-426614174000",
        "3f9a4111111111111111c07e",
        "0.4111111111111111",
        "run id: 4111111111111111",
        "+2147483647 or +12 000 000 000 or +3.14159265358",
        "sizes 256 512 1024",
    ],
)
def test_times_versions_ids_and_amounts_pass(text):
    assert find_personal_data(text) is None


@pytest.mark.parametrize(
    "text",
    ["4111 1111 1111 1112", "GB82WEST12345698765433", "110105194912310021", "111.444.777-36"],
)
def test_a_number_with_a_wrong_checksum_passes(text):
    assert find_personal_data(text) is None


def test_a_role_address_does_not_hide_a_personal_one():
    assert find_personal_data("info@example.com, gfamily@example.com") == "an e-mail address"
