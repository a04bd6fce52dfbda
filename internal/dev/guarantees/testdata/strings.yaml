# Rules on a string, and the strings from which near misses are made.
- seeds: [192.0.2.1, 0.0.0.0, 127.0.0.1, 255.255.255.255, 169.254.1.1, 224.0.0.9, 239.1.1.1, 249.10.199.0, "::", "::1", "0:0:0:0:0:0:0:1",
    "::0.0.0.1", "2001:db8::1", "1:2:3:4:5:6:7:8", "1:2:3:4:5:6:7::", "::2:3:4:5:6:7:8", "1:2:3:4:5:6:1.2.3.4", "1::6:1.2.3.4", "1:2:3:4:5::1.2.3.4",
    "::ffff:1.2.3.4", "::ffff:1:2", "0:0:0:0:0:FFFF::", "0:0:0:0:0:ffff:1::", "::ffff:0:1:2", "fe80::1%eth0", "febf::1", "ff02::1", "ff12:0:0:1::",
    "1:0:0:2::3:4", "1::2:0:0:3:4", "1:0:0:0:2::", "1::2:0:0:0", "::1:0:0:0:0", "1:0:0:2:0:0:0:3", "1:0:2:3:4:5:6:7", "1:0:0:0:0:0:0:0"]
  rules:
    - isIP(self)
    - "!isIP(self)"
    - isIP(self) && ip(self).family() == 4
    - ip(self).family() != 4
    - ip(self).isUnspecified()
    - "!ip(self).isLoopback()"
    - ip(self).isLinkLocalUnicast() || ip(self).isLinkLocalMulticast()
    - "isIP(self) ? ip(self).isGlobalUnicast() : true"
    - ip.isCanonical(self)
    - "ip.isCanonical(self) ? self.contains('1') : self.contains('2')"
- seeds: [192.0.2.0/24, 0.0.0.0/0, 127.0.0.1/32, 10.0.0.0/9, "::/0", "::1/128", "2001:db8::/64", "1:2:3:4:5:6:7::/119", "::ffff:1.2.3.0/120", "fe80::/10", "1:2:3:4:5:6:1.2.3.4/99"]
  rules:
    - isCIDR(self)
    - isCIDR(self) && cidr(self).ip().family() == 6
    - cidr(self).prefixLength() <= 29
    - "!isCIDR(self) || cidr(self).prefixLength() != 64 && 9 < cidr(self).prefixLength()"
    - cidr(self).ip().isGlobalUnicast()
    - cidr(self).ip().isLoopback() || cidr(self).ip().isUnspecified()
- seeds: [a, a-1, 1a, a.b, a.b-, A-, "-", "a\n-", a.-, a/b, example.com/A_b.c, "", "63", "253"]
  rules:
    - "!format.dns1123Label().validate(self).hasValue()"
    - "!format.dns1035Label().validate(self).hasValue()"
    - "!format.dns1123Subdomain().validate(self).hasValue()"
    - "!format.dns1123LabelPrefix().validate(self).hasValue()"
    - "!format.dns1035LabelPrefix().validate(self).hasValue()"
    - "!format.named('dns1123SubdomainPrefix').value().validate(self).hasValue()"
    - "!format.qualifiedName().validate(self).hasValue()"
    - format.labelValue().validate(self).hasValue()
- seeds: ["https://example.com/a?b#c", "HTTPS://a/?#%4f", /a, "*", 123e4567-e89b-42d3-a456-426614174000, 123E4567E89B42D3A456426614174000, YQ==, YWI=, YWJj,
    "2024-02-29", "2000-02-29", "1900-02-28", "0000-12-31", "2023-04-30", "2024-01-31T23:59:59Z", "2024-01-31t10:00:00,5+99:00Tx"]
  rules:
    - "!format.uri().validate(self).hasValue()"
    - "!format.uuid().validate(self).hasValue()"
    - "!format.byte().validate(self).hasValue()"
    - "!format.date().validate(self).hasValue()"
    - "!format.datetime().validate(self).hasValue()"
    - url(self).getScheme() == 'https'
    - self.find('#(.+)$') == '' && !self.startsWith('/') || self.endsWith('*')
- seeds: ["0", "1", "-1.5", +.5, "0.00", 500m, 1Gi, Ki, Pi, ".", "+", e3, e-9, e-10, 1e-10, "1E+2", -0e5, 0Ei]
  rules:
    - isQuantity(self)
    - sign(quantity(self)) > 0
    - isQuantity(self) && sign(quantity(self)) >= 0
    - quantity(self).isLessThan(quantity('0'))
    - quantity(self).compareTo(quantity('0m')) != 0
- seeds: [e2147483647, e2147483648, e4294967287, .E-4294967296, e-4294967306, 0e9223372036854775807, 0e-9223372036854775808, 0e9223372036854775808]
  rules: [isQuantity(self)]
- seeds: [1.2.3, 0.0.0-a.0.1-b+001.c, v01.2, "1", 1.2.-rc, 1.2.+b, 18446744073709551615.0.0, 1.0.0-18446744073709551615, 1.0.0-a-18446744073709551616, 1.0.0+18446744073709551616]
  rules:
    - isSemver(self)
    - isSemver(self, true)

- seeds: [a.b.c, "*.a", "*.", a, a/b/c, k8s.io/a, x.k8s.io/b, "a@sha256:ab", "a@b@sha256:", ab/, /a, "a\nb/c"]
  rules:
    - "self.startsWith('*.') && self.substring(2).matches('^[a-z]+([.][a-z]+)*$')"
    - self.split('/', 2)[0] != 'k8s.io'
    - "!self.split('/', 2)[0].endsWith('.k8s.io')"
    - self.split('/', 2)[1].matches('^[a-z/]+$')
    - self.split('/')[1].matches('^.+$')
    - self.split('/')[0].split('.')[1].contains('8')
    - self.split('/', 2)[0].size() <= 3
    - self.split('@').size() == 2 && self.split('@')[1].matches('^sha256:[a-f0-9]*$')
    - self.split('.', 2).all(f, f.matches('^[a-z]+$'))
    - self.split('.').all(f, f.matches('^[^*]{1,2}$'))
