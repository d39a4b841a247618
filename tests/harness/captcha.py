import altcha


def solved(postfach, form="contact"):
    challenge = altcha.Challenge.from_dict(postfach.request("GET", f"/f/{form}/challenge").json)
    return altcha.Payload(challenge, altcha.solve_challenge(challenge)).to_base64()
