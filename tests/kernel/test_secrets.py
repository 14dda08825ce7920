from pathlib import Path

import pytest

from trueup.kernel.secrets import find_secret

CORPUS = Path(__file__).parents[3] / "shared/corpus"


def noise(length):
    return ("q7Rm2Zt9Lw4Kd8Vb" * 8)[:length]


def key_header(kind):
    return f"-----BEGIN {kind}" + "PRIVATE KEY-----"


TOKENS = [
    ("an AWS access key", "AK" + "IA" + noise(16).upper()),
    ("a GitHub token", "gh" + "p_" + noise(36)),
    ("a GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("a GitLab token", "gl" + "pat-" + noise(20)),
    ("an Anthropic API key", "sk-" + "ant-api03-" + noise(90)),
    ("an OpenRouter API key", "sk-" + "or-v1-" + "3f9a" * 16),
    ("an OpenAI API key", "sk-" + "proj-" + noise(80)),
    ("an OpenAI API key", "sk-" + noise(48)),
    ("a Google API key", "AI" + "za" + noise(35)),
    ("a Slack token", "xo" + "xb-1029384756-" + noise(24)),
    ("a Slack webhook", "https://hooks." + "slack.com/services/T01/B02/" + noise(24)),
    ("a Stripe key", "sk_" + "live_" + noise(24)),
    ("an npm token", "np" + "m_" + noise(36)),
    ("a PyPI token", "py" + "pi-Ag" + noise(70)),
    ("a Hugging Face token", "h" + "f_" + noise(34)),
    ("a JSON Web Token", ".".join(["ey" + "J" + noise(20)] * 2 + [noise(43)])),
    ("a private key", key_header("RSA ") + "\n" + noise(64)),
    ("a private key", key_header("") + "\\n" + noise(64)),
]


@pytest.mark.parametrize("setting", ["{}", "Use `{}`.", "facts/ci/{}", "令牌是{}。", "X={}"])
@pytest.mark.parametrize(("kind", "token"), TOKENS)
def test_a_token_is_named_by_its_kind_wherever_it_stands(kind, token, setting):
    assert find_secret(setting.format(token)) == kind


@pytest.mark.parametrize("password", ["hunter2", "s3cret", "Tr0ub4dor&3", "839201", "Password123"])
@pytest.mark.parametrize(
    "setting",
    [
        "password=@@",
        "export PGPASSWORD=@@",
        "DB_PASS='@@'",
        '{"password": "@@"}',
        '{\\"password\\": \\"@@\\"}',
        "db:\n  password: @@\n",
        'password: str = "@@"',
        "config['password'] = '@@'",
        "connect(user='app', password='@@')",
        "Server=db;Pwd=@@;",
        "psql --password @@ -h db",
        "mysql -u root -p@@ shop",
        "curl -s -u app:@@ localhost",
        "CREATE USER app WITH PASSWORD '@@';",
        "<password>@@</password>",
        "The password is @@.",
        "The password for the staging database is `@@`",
        "**Password:** @@",
        "数据库密码是@@。",
    ],
)
def test_a_password_is_found_however_it_is_assigned(setting, password):
    assert find_secret(setting.replace("@@", password)) == "a password"


@pytest.mark.parametrize(
    "setting",
    ['DB_PASSWORD="@@ horse"', "DB_PASSWORD=@@", "password=@@", "db:\n  password: @@\n"],
)
def test_a_plain_word_is_a_password_where_it_cannot_be_prose(setting):
    assert find_secret(setting.replace("@@", "correct")) == "a password"


@pytest.mark.parametrize("login", ["app:s3cret", ":swordfish", "app:p@ss%21x", "app:secret"])
def test_a_password_in_a_url_is_found(login):
    assert find_secret("postgres://" + login + "@db/x") == "a password in a URL"


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        ("an authorization header", "Authorization: Bearer {}"),
        ("an authorization header", "Authorization: Basic {}=="),
        ("an API key or token", "aws_secret_access_key = {}"),
        ("an API key or token", "https://host/v1?api_key={}&page=2"),
        ("an API key or token", "deploy --token {}"),
        ("an API key or token", "The API key is {}."),
        ("a secret value", "client_secret: {}"),
    ],
)
def test_a_generated_value_is_known_by_its_name(kind, setting):
    assert find_secret(setting.format(noise(32))) == kind


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in " + "3f9a07c1" * 5,
        "id 123e4567-e89b-12d3-a456-426614174000",
        "GITHUB_TOKEN=<token>",
        "password=${DB_PASSWORD}",
        "password: ${{ secrets.DB }}",
        "PASSWORD=$DB_PW",
        "API_KEY=your-key-here",
        "DB_PASSWORD=yourpassword",
        "password=xxx",
        "password=********",
        "gh" + "p_" + "x" * 36,
        "sk-" + "ant-api03-your-key-goes-here",
        'password = os.environ["DB_PASSWORD"]',
        "password: process.env.DB_PASSWORD,",
        "def login(password: str, token: Token | None = None):",
        "password: SecretStr",
        "password: z.string().min(8)",
        "connect(password=password)",
        "connect(password=chosen, user=name)",
        'answer = input("Password: ") or ask("again")',
        '{"password": "Enter your password"}',
        'if password == "": raise Empty',
        "The password is hashed with argon2id.",
        "The password is AES-256 encrypted.",
        "Password: stored in the team vault",
        "Password: 8-64 characters",
        "Pass --password when asked.",
        "The secret is good caching.",
        "PWD=/srv/app",
        "PASSWORD_MIN_LENGTH=12",
        "max_tokens=4096",
        'token = "left_parenthesis"',
        "Use Bearer authentication",
        "postgres://user:password@localhost/db",
        "postgres://app:${PW}@db/x",
        "http://localhost:5173/@vite/client",
        "ssh://git@host:22/repo",
        "task-" + "a1b2c3d4" * 4,
        f"The file starts with `{key_header('')}`.",
        "-----BEGIN PUBLIC KEY-----\n" + noise(64),
    ],
)
def test_placeholders_code_and_prose_pass(text):
    assert find_secret(text) is None


def test_a_placeholder_does_not_hide_a_later_secret():
    assert find_secret("password=<yours> or password=" + "hunter2") == "a password"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
def test_real_memory_files_hold_no_secret():
    texts = [path.read_text("utf-8") for path in CORPUS.rglob("*") if path.is_file()]

    assert texts
    assert [
        part for text in texts for part in (text, *text.splitlines()) if find_secret(part)
    ] == []
