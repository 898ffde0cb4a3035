import pytest

from crawler_lib.web.addresses import AddressRule

NOT_PUBLIC = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1 255.255.255.255 "
    "192.0.0.192 :: ::1 fe80::1 fd00:ec2::254 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1::"
).split()


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_public_keeps_out_of(address):
    assert not AddressRule(["public"]).allows(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1", "::ffff:93.184.216.34"])
def test_public_reaches(address):
    assert AddressRule(["public"]).allows(address)
    assert not AddressRule(["127.0.0.0/8"]).allows(address)


def test_named_ranges_add_up():
    rule = AddressRule(["10.1.0.0/16", "::1/128"])
    assert [rule.allows(address) for address in ("10.1.2.3", "::1", "10.2.0.1")] == [True, True, False]
