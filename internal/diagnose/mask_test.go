package diagnose

import (
	"fmt"
	"strings"
	"testing"
)

// The secrets here are made up, and put together at run time so that no scanner takes them for real ones.
var fake = "Zq7" + strings.Repeat("x9Kf", 9)

func TestSecretsAreMasked(t *testing.T) {
	for _, form := range []string{
		"https://ci:%s@example.com/a.git", "postgres://ci:p@%s@db/ci", "https://%s@example.com/a.git", "redis://:%s@cache:6379",
		"https://ci:a/%s@example.com/a.git", "https://example.com/?a=1&access_token=%s&b=2", "https://example.com/?X-Amz-Signature=%s",
		"Authorization: Bearer %s", "-H 'authorization: Basic %s'", `{"Authorization": "token %s"}`, "PRIVATE-TOKEN: %s", "Cookie: id=%s",
		"ghp_%s", "github_pat_%s", "glpat-%s", "xoxb-%s", "AIza%s", "eyJhbGciOiJIUzI1.%s.c2ln",
		"export DB_PASSWORD=%s", "AWS_SECRET_ACCESS_KEY=%s make", "-Dsonar.token=%s", "API_KEY='a %s'", `password = "%s"`, "DEPLOY_PSW=%s",
		`{"client_secret": "%s"}`, "password: %s", "aws_secret_access_key = %s", "--password %s", "curl -s -u ci:%s", "docker login -u ci -p %s",
		"-H 'X-JFrog-Art-Api: %s'", "-H X-Vault-Token:%s -o a", "curl --proxy-user ci:%s", "npm config set //example.com/:_authToken %s",
		"aws configure set aws_secret_access_key %s", "mysql -uroot -p%s db", "twine upload -u ci -p %s", "conan user -p %s ci",
		"java -jar agent.jar -secret %s", "jarsigner -storepass %s", "openssl rsa -passin pass:%s", "echo %s | docker login --password-stdin",
		"<password>%s</password>", "machine example.com login ci password %s", `{"auth":"%s"}`, "Uid=ci;Pwd=%s;", "token: %s", "SSH_KEY=%s",
		"Command '['docker', 'login', '-p', '%s']' failed", "Command '['upload', '--token', '%s']' failed", "map[password:%s user:ci]",
		"https://conda.example.com/t/%s/main", "PASSWORD=true%s", "--password a'%s",
		"-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n%s",
	} {
		text := fmt.Sprintf(form, fake)
		got := Mask(text)
		if strings.Contains(got, "x9Kf") || !strings.Contains(got, masked) || Mask(got) != got {
			t.Errorf("%s: got %q, and then %q", form, got, Mask(got))
		}
		if found := fmt.Sprint(read(t, "fatal: "+text, Options{}), Test(text, text, text)); strings.Contains(found, "x9Kf") {
			t.Errorf("%s: found %s", form, found)
		}
	}
}

func TestOrdinaryErrorsAreNotMasked(t *testing.T) {
	for _, text := range []string{
		"a.cc:1:2: error: expected ';' before '}' token", "SyntaxError: unexpected token: name", "if (token == end) token = next();",
		"ssh://git@example.com:22/a.git", "https://example.com:8443/@scope/name", "Token::Kind", "test_reset_password: assert 3 == 2",
		"TypeError: login() got token=None", "eos_token_id=2 use_auth=True", "cmake -DUSE_SECRET=ON -DENABLE_AUTH=OFF",
		"cd login && mkdir -p build", "FAILED a.py::test_password: AssertionError", "mysql -u root -p shop", "mysql --port 3306",
	} {
		if got := Mask(text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestACutLeavesNoHalfOfASecret(t *testing.T) {
	for _, length := range []int{shownRunes * 3 / 4, lineBytes} {
		for pad := length - 70; pad < length; pad += 7 {
			text := "fatal: " + strings.Repeat(".", pad) + " https://ci:" + fake + "@example.com " + strings.Repeat(".", 200)
			if found := fmt.Sprint(read(t, text, Options{}), Test("a", text, "")); strings.Contains(found, "Zq7") || strings.Contains(found, "x9Kf") {
				t.Fatalf("found %s", found)
			}
		}
	}
}

func TestASecretIsNotPartOfASignature(t *testing.T) {
	a, b := read(t, "fatal: refused TOKEN=first", Options{}), read(t, "fatal: refused TOKEN=second", Options{})
	if a.Signature == "" || a.Signature != b.Signature {
		t.Errorf("got %q and %q", a.Signature, b.Signature)
	}
}
