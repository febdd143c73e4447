"""A stand-in for an OpenID provider, which can be told to answer wrongly."""
import base64
import hashlib
import hmac
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

CLIENT, SECRET = "fasttrunk", "a-secret-of-the-client"


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def rsa_key():
    return rsa.generate_private_key(65537, 2048)


class Provider:
    """It signs in whoever `claims` describes, without asking. A claim that is None is left out."""

    def __init__(self):
        self.old_key, self.key, self.ec_key = rsa_key(), rsa_key(), ec.generate_private_key(ec.SECP256R1())
        self.codes = {}
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                if address.path == "/authorize":
                    return self.send(302, {}, Location=provider.authorize(self.path))
                self.send(200, provider.documents().get(address.path))

            def do_POST(self):
                form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
                self.send(*provider.redeem(form, self.headers["Authorization"]))

            def send(self, status, body, **headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        self.reset("first")
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self, name):
        self.claims = {"sub": f"id-of-{name}", "preferred_username": name, "groups": ["staff"]}
        self.info, self.algorithm, self.signer = {"sub": f"id-of-{name}"}, "RS256", self.key

    def close(self):
        self.http.shutdown()
        self.http.server_close()

    def config(self, roles="members = ['staff']\nadmins = ['leads']\n"):
        return (f"[oidc]\nissuer = '{self.url}/'\nlabel = 'Work'\nclient-id = '{CLIENT}'\nclient-secret = '{SECRET}'\n"
                + roles)

    def documents(self):
        point = self.ec_key.public_key().public_numbers()
        keys = [{"kty": "RSA", "e": "AQAB", "n": encoded(key.public_key().public_numbers().n.to_bytes(256))}
                for key in (self.old_key, self.key)]
        keys.append({"kty": "EC", "crv": "P-256", "x": encoded(point.x.to_bytes(32)),
                     "y": encoded(point.y.to_bytes(32))})
        description = {"issuer": self.url, "authorization_endpoint": f"{self.url}/authorize",
                       "token_endpoint": f"{self.url}/token", "jwks_uri": f"{self.url}/keys",
                       "userinfo_endpoint": f"{self.url}/info"}
        return {"/.well-known/openid-configuration": description, "/keys": {"keys": keys}, "/info": self.info}

    def authorize(self, url):
        """Where the browser is sent back to."""
        asked, code = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex()
        self.codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def redeem(self, form, authorization):
        asked = self.codes.pop(form["code"], {})
        proof = (encoded(hashlib.sha256(form["code_verifier"].encode()).digest()), "S256", form["redirect_uri"])
        if (authorization != "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
                or proof != tuple(map(asked.get, ("code_challenge", "code_challenge_method", "redirect_uri")))):
            return 400, {"error": "invalid_grant"}
        claims = {"iss": self.url, "aud": CLIENT, "nonce": asked["nonce"], "exp": int(time.time()) + 300} | self.claims
        parts = ({"alg": self.algorithm}, {name: value for name, value in claims.items() if value is not None})
        text = ".".join(encoded(json.dumps(part).encode()) for part in parts)
        return 200, {"access_token": "access", "id_token": f"{text}.{encoded(self.sign(text.encode()))}"}

    def sign(self, text):
        if self.algorithm == "ES256":
            numbers = utils.decode_dss_signature(self.ec_key.sign(text, ec.ECDSA(hashes.SHA256())))
            return b"".join(number.to_bytes(32) for number in numbers)
        if self.algorithm == "RS256":
            return self.signer.sign(text, padding.PKCS1v15(), hashes.SHA256())
        return hmac.digest(SECRET.encode(), text, "sha256") if self.algorithm == "HS256" else b""
