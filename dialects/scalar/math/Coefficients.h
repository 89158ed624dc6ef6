// Written by fit.py. A polynomial P starts with its constant term.
#pragma once

#include "dialects/scalar/math/Format.h"

// clang-format off
namespace weft::ir::tables {

/// log(2) as a sum. The first part times any exponent is exact.
inline const Table ln2 = {
    {0x1.62e4p-1, 0x1.7f7d1cp-20},
    {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43}};

/// log10(2) as a sum. The first part times any exponent is exact.
inline const Table log10Of2 = {
    {0x1.344p-2, 0x1.3509f8p-18},
    {0x1.34413509f8p-2, -0x1.80433b83b532ap-44}};

/// pi / 2 as a sum.
inline const Table halfPi = {
    {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
    {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};

/// 2 / 3 as a sum.
inline const Table twoThirds = {
    {0x1.555556p-1, -0x1.555556p-26},
    {0x1.5555555555555p-1, 0x1.5555555555555p-55}};

/// The Bernoulli numbers B(k) / k!, for k = 2, 4, 6 and so on.
inline const Table bernoulli = {
    {},
    {0x1.5555555555555p-4, -0x1.6c16c16c16c17p-10, 0x1.1566abc011567p-15, -0x1.bbd779334ef0bp-21,
     0x1.66a8f2bf70ebep-26, -0x1.22805d644267fp-31, 0x1.d6db2c4e09162p-37, -0x1.7da4e1f79955cp-42,
     0x1.355871d652e9ep-47}};

/// exp(x) = 1 + x + x^2 P(x).
inline const Table exp = {
    {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555718p-5, 0x1.1227c2p-7, 0x1.6b71a8p-10},
    {0x1.0000000000005p-1, 0x1.555555555553ep-3, 0x1.55555555520e3p-5, 0x1.1111111117c16p-7,
     0x1.6c16c17f3fc4p-10, 0x1.a01a017c1ab67p-13, 0x1.a019a6621f2abp-16, 0x1.71de778d21897p-19,
     0x1.28a2d86e60136p-22, 0x1.ae86e1dc84bdp-26}};

/// log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2).
inline const Table log = {
    {0x1.55557ap-1, 0x1.995ec4p-2, 0x1.31e3bap-2},
    {0x1.5555555555593p-1, 0x1.999999997f97ep-2, 0x1.249249423586p-2, 0x1.c71c51cbde433p-3,
     0x1.74664c9bdaf56p-3, 0x1.39a03f929bf5cp-3, 0x1.2f154055337p-3}};

/// log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 P(s^2).
inline const Table longLog = {
    {0x1.999998p-2, 0x1.2493acp-2, 0x1.c644ap-3, 0x1.8feeb6p-3},
    {0x1.9999999999995p-2, 0x1.249249249315bp-2, 0x1.c71c71c56226fp-3, 0x1.745d183f32ed4p-3,
     0x1.3b135f9be3b27p-3, 0x1.112123080d3bap-3, 0x1.de235cd30d524p-4, 0x1.eb8e4e101cf2ep-4}};

/// sin(x) = x + x^3 P(x^2).
inline const Table sin = {
    {-0x1.555544p-3, 0x1.1106bp-7, -0x1.99106cp-13},
    {-0x1.5555555555545p-3, 0x1.111111110f28p-7, -0x1.a01a019b51c8cp-13, 0x1.71de34d0d8897p-19,
     -0x1.ae5de3340cac5p-26, 0x1.5d6ceeb25106ap-33}};

/// cos(x) = 1 - x^2 / 2 + x^4 P(x^2).
inline const Table cos = {
    {0x1.555548p-5, -0x1.6c0b06p-10, 0x1.999998p-16},
    {0x1.5555555555548p-5, -0x1.6c16c16c149a8p-10, 0x1.a01a019bef82ap-16, -0x1.27e4f77ea27efp-22,
     0x1.1ee98dda08cc9p-29, -0x1.8f7e378910ad4p-37}};

/// asin(x) = x + x^3 P(x^2).
inline const Table asin = {
    {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6, 0x1.5959aap-5},
    {0x1.555555555539p-3, 0x1.333333336e7e5p-4, 0x1.6db6db427ce1bp-5, 0x1.f1c72c37fda75p-6,
     0x1.6e89f45a2d284p-6, 0x1.1c6be0080d757p-6, 0x1.c6fde29e10e31p-7, 0x1.8ec220d2f444ep-7,
     0x1.abd6d7bf12d67p-8, 0x1.3fef89fcf16f3p-6, -0x1.09cb2424ca975p-6, 0x1.056ab14b493fbp-5}};

/// atan(x) = x + x^3 P(x^2).
inline const Table atan = {
    {-0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a96p-3, 0x1.b4dedcp-4, -0x1.355186p-4, 0x1.61f11ap-5,
     -0x1.0c1be6p-6, 0x1.7eb104p-9},
    {-0x1.555555555544bp-2, 0x1.999999998400bp-3, -0x1.2492491f9f07fp-3, 0x1.c71c709d82918p-4,
     -0x1.745d0228145p-4, 0x1.3b12b28f1c0b6p-4, -0x1.11089a89d2049p-4, 0x1.e177fdca583dfp-5,
     -0x1.ad3258a5116e6p-5, 0x1.7ee2d905fc2eep-5, -0x1.4f42a2d062a4p-5, 0x1.17118c1f72b79p-5,
     -0x1.a71b3b9e6496dp-6, 0x1.1620b4029656fp-6, -0x1.2ce603cc4b369p-7, 0x1.f946ca7e8ea2dp-9,
     -0x1.310df0ab3a3e8p-10, 0x1.d38787cd7da65p-13, -0x1.53ba8f1782bdfp-16}};

/// sinh(x) = x + x^3 P(x^2).
inline const Table sinh = {
    {0x1.555556p-3, 0x1.1110eap-7, 0x1.a01c2p-13, 0x1.7677a8p-19},
    {0x1.5555555555556p-3, 0x1.111111111103fp-7, 0x1.a01a01a031b1fp-13, 0x1.71de3a40377dcp-19,
     0x1.ae646b66196bap-26, 0x1.6118d5fb0b92ep-33, 0x1.b5318850be53ep-41}};

/// erf(x) = 1 - exp(-x - x P(x)).
inline const Table erf = {
    {0x1.06ebaep-3, 0x1.45f296p-1, 0x1.a52156p-4, -0x1.3c9814p-6, 0x1.b44336p-13, 0x1.47b336p-10,
     -0x1.8ee266p-12, 0x1.54cb24p-15},
    {0x1.06eba8214db68p-3, 0x1.45f306dc9c8d4p-1, 0x1.a4f4e2a1a9a55p-4, -0x1.396685906abb4p-6,
     -0x1.b6b6a30afa669p-13, 0x1.bca69352b686bp-10, -0x1.35664c6693845p-11, 0x1.b2a2f10e1099cp-16,
     0x1.0e2d750c37956p-14, -0x1.f0057628cebc4p-16, 0x1.a73b03bd5b0ap-19, 0x1.a72683d8410a5p-19,
     -0x1.13eff639f5c65p-19, 0x1.39df144b7b95p-21, -0x1.57fd32851cf8p-26, -0x1.097b26b6f185cp-24,
     0x1.1c8256b232deap-25, -0x1.636e8fe476093p-27, 0x1.370c2a3a2df32p-29, -0x1.8b17c0bc57f92p-32,
     0x1.67e21498c20aep-35, -0x1.bfda24738add5p-39, 0x1.55cb77d563477p-43, -0x1.e339f93c586c8p-49}};

/// erfc(x) = exp(-x^2) (1 + u P(u - 1/2)) / (1 + 2 x), where u = x / (x + 3).
inline const Table erfc = {
    {0x1.03148cp-1, -0x1.8df4dp+0, 0x1.5d4086p+1, -0x1.b0fd1ep+1, 0x1.79757ap+1, -0x1.86d238p+0,
     0x1.5e16d2p-8, 0x1.488dfp-1, -0x1.00b16ep-2, -0x1.0afec6p-2},
    {0x1.03148b5f9261dp-1, -0x1.8df4cdbd61a8ap+0, 0x1.5d40a2324c5cep+1, -0x1.b0fdddbee4fa5p+1,
     0x1.79703b43802eap+1, -0x1.86984b2d8bd2p+0, 0x1.2387221036faap-7, 0x1.426c14e05376dp-1,
     -0x1.2b78998e595p-2, -0x1.b58ab2acb7178p-3, 0x1.b20319d1a3ceep-3, 0x1.6abe76d1d709p-4,
     -0x1.17b88d0d2e3d8p-3, -0x1.cb6640a09686bp-5, 0x1.69a763071f2bdp-4, 0x1.9bd945a5a344ep-5,
     -0x1.c07d1f1e6e7bbp-5, -0x1.8c1c47406eaf9p-5, 0x1.cc573fd127553p-6, 0x1.37dd478b309a3p-5,
     -0x1.114c0172bac49p-7, -0x1.0f0d5b94697b5p-6}};

/// erfinv(x) = x P(w - 2), where w = -log(1 - x^2) is under 5.
inline const Table erfinv = {
    {0x1.60912cp+0, 0x1.ff8668p-3, -0x1.01f0c8p-9, -0x1.bb99dap-10, 0x1.c470f6p-13, 0x1.0090fp-17,
     -0x1.4258b6p-18, 0x1.363922p-22, 0x1.fc5a0cp-25, -0x1.129f9p-27},
    {0x1.60912d150286bp+0, 0x1.ff8666bb14613p-3, -0x1.01f7f04aa3f61p-9, -0x1.bb9627a1f34c5p-10,
     0x1.c4dab7c606c53p-13, 0x1.fcca0b360623bp-18, -0x1.471ec4dde143ap-18, 0x1.545097dcabd63p-22,
     0x1.289ea547f3f12p-24, -0x1.bb1ab4b7b2c93p-27, -0x1.19d8d3bec40fep-32, 0x1.4328c954dd547p-32,
     -0x1.757751d5c704dp-36, -0x1.309366e74c04dp-38, 0x1.dad65317a1045p-41, 0x1.2a6df8e1c4b38p-46,
     -0x1.5b867d61f977bp-46, 0x1.887a0f4a5a21p-50, 0x1.1e61ea8ea63abp-52, -0x1.8fb19933c0962p-55,
     0x1.6f4c75686df3ep-61, 0x1.b82accb87ad89p-63}};

/// erfinv(x) = x P(sqrt(w) - 3.5) for any other w.
inline const Table erfinvTail = {
    {0x1.aaf132p+1, 0x1.01e2e8p+0, 0x1.ad891p-9, -0x1.0d87aep-9, 0x1.2049d2p-10, -0x1.7b69aap-11,
     0x1.7383e4p-12, -0x1.6f4f3ap-13, 0x1.1f76b6p-12, 0x1.1546cp-13},
    {0x1.aaf1322b93118p+1, 0x1.01e2ec29befe3p+0, 0x1.ad81627d1f3ap-9, -0x1.0e6cab0e30da7p-9,
     0x1.1ea49da29bceep-10, -0x1.6470b55b8312bp-11, 0x1.c3b245639035fp-12, -0x1.d80be49a70473p-13,
     0x1.48eef60ac8382p-14, -0x1.6fe4df75d0957p-18, -0x1.c125b2d029657p-17, 0x1.3bbddffced48bp-17,
     -0x1.80ccf1382fe3dp-19, -0x1.416c7558d217cp-23, 0x1.361cc89ca05e1p-21,
     -0x1.212978d47f80dp-22, 0x1.752cc2f4f4ac9p-25, 0x1.3eb0935791d6ap-26, -0x1.0361b45cf49cap-26,
     0x1.504a4f922b49ap-28, -0x1.c71ac5dd74f12p-32, -0x1.09c15652f4faap-31, 0x1.5f189925a0d8p-32,
     -0x1.8c444356bf88ep-34, -0x1.8c26e3884c1ep-39, 0x1.b3ae10b6ae9f9p-37, -0x1.34ee50b68748cp-38,
     0x1.029e46e06cd5ep-41, 0x1.300dd4ae98169p-43, -0x1.e7c04a7ed4cafp-45, 0x1.11d776bf029d5p-47,
     -0x1.d69758b8c6e55p-52}};

/// lgamma(2 + t) = t P(t).
inline const Table lgamma = {
    {},
    {0x1.b0ee6072093cep-2, 0x1.4a34cc4a60fa8p-2, -0x1.13e001a55754bp-4, 0x1.51322ac7d6f54p-6,
     -0x1.e404fc21da5bfp-8, 0x1.7add6eb023c36p-9, -0x1.38ac5bfca6da6p-10, 0x1.0b36ae822657p-11,
     -0x1.d3fd6a8fd0025p-13, 0x1.a12826f9542ep-14, -0x1.78d8fb1d422dcp-15, 0x1.57fe24764eabp-16,
     -0x1.3d4c91252cf04p-17, 0x1.26d63391e74cep-18, -0x1.090109128f368p-19, 0x1.e34931b145b59p-21,
     -0x1.37e9b7624cda3p-21, 0x1.3f572d788397cp-22}};

/// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x.
inline const Table lgammaTail = {
    {},
    {0x1.5555555555532p-4, -0x1.6c16c16a608e1p-9, 0x1.a019f572917f8p-11, -0x1.380a2ca029aedp-11,
     0x1.b5cf17923abb6p-11, -0x1.a35d7932cc785p-10}};

/// digamma(2 + t) = P(t).
inline const Table digamma = {
    {},
    {0x1.b0ee6072093cep-2, 0x1.4a34cc4a60faap-1, -0x1.9dd0027803109p-3, 0x1.51322ac7d6a45p-4,
     -0x1.2e831d94f697ap-5, 0x1.1c26130408c5p-6, -0x1.1196d0a9b81b4p-7, 0x1.0b36aeab108c8p-8,
     -0x1.073e7990b34a4p-9, 0x1.04b908e468013p-10, -0x1.031937eb0d15ep-11, 0x1.02013f9fc0ea3p-12,
     -0x1.014ca6c2fd7b6p-13, 0x1.01bff40716c47p-14, -0x1.01ac9cdbdd86ap-15, 0x1.e8870c4357d19p-17,
     -0x1.e448d6e772394p-18, 0x1.5b868512fdac6p-18, -0x1.62bb89eda020dp-19}};

/// digamma(x) = log(x) - 1 / (2 x) + P(1 / x^2) / x^2.
inline const Table digammaTail = {
    {},
    {-0x1.55555555550ebp-4, 0x1.1111110784ba8p-7, -0x1.04102570e034dp-8, 0x1.10fea818459cap-8,
     -0x1.ea31d4b32b6aap-8, 0x1.13c6d4e6f36dfp-6}};

/// i0(x) = 1 + x^2 P(x^2).
inline const Table i0 = {
    {},
    {0x1.p-2, 0x1.ffffffffffffcp-7, 0x1.c71c71c71c7b9p-12, 0x1.c71c71c71b4afp-18,
     0x1.23456789be2cbp-24, 0x1.02e85c0734d68p-31, 0x1.522a4419a088fp-39, 0x1.522a418f562e7p-47,
     0x1.0b31501106fdep-55, 0x1.55ff80ed0243ep-64, 0x1.69e4371f2be3cp-73, 0x1.40b261b73714bp-82,
     0x1.f236ec6ccfc56p-92, 0x1.119f0aa43554fp-101, 0x1.1b750963a6f6ep-110}};

/// i1(x) = x (1/2 + x^2 P(x^2)).
inline const Table i1 = {
    {},
    {0x1.ffffffffffffbp-5, 0x1.55555555555e9p-9, 0x1.c71c71c71afd1p-15, 0x1.6c16c16c33bb7p-21,
     0x1.845c8a0a48e7p-28, 0x1.27e4fb9db1a9ap-35, 0x1.522a410b390d1p-43, 0x1.2c97806e7f8dbp-51,
     0x1.ab7ef55513a44p-60, 0x1.f19eb6c562399p-69, 0x1.e0e4c6ec47a3fp-78, 0x1.9591fab2fad9dp-87,
     0x1.da4640ac206f2p-97, 0x1.0cb9331eb173cp-105}};

/// i0(x) = exp(x) P(16 / x - 1) / sqrt(x).
inline const Table i0Tail = {
    {},
    {0x1.9bd428ad249a5p-2, 0x1.b87969bb93ae3p-9, 0x1.1daa72b5c16c8p-13, 0x1.75e5ee754eab3p-17,
     0x1.8e513d001e5fep-20, 0x1.3f499b045ae8p-22, 0x1.7d0c608339ddcp-24, 0x1.51d380e8276c7p-25,
     0x1.72951032adff5p-26, 0x1.03066858f864p-27, -0x1.d80cc81285537p-28, -0x1.ca61437f4a12cp-27,
     -0x1.5656eb62d1a2ap-28, 0x1.fa3e8b43d3764p-28, 0x1.bba62af711f5dp-28, -0x1.b47e14e0b6d01p-29,
     -0x1.31dbc59b6d1c7p-28, 0x1.3908863ad9204p-30, 0x1.2120001a4ff8p-29, -0x1.452dbee4e4c95p-32,
     -0x1.56f0cb3afc917p-31, 0x1.59b4e7537ae0ap-35, 0x1.7bfcab63638c7p-34}};

/// i1(x) = exp(x) P(16 / x - 1) / sqrt(x).
inline const Table i1Tail = {
    {},
    {0x1.8ebe783a8403p-2, -0x1.3f796198ee60ap-7, -0x1.cbc54df1dfba1p-13, -0x1.f89c230946c53p-17,
     -0x1.ec8e11c8b5dacp-20, -0x1.761374654e4b5p-22, -0x1.ad8b8211b2083p-24,
     -0x1.727e79eddbd1dp-25, -0x1.91dacbabc8aadp-26, -0x1.21172ef319c48p-27,
     0x1.d5bbfc54917b9p-28, 0x1.e022cd727ce64p-27, 0x1.80ee3561aa1bbp-28, -0x1.00e81e3b8c23ep-27,
     -0x1.e0677eb50dee4p-28, 0x1.ae43037576062p-29, 0x1.4a93c4377948p-28, -0x1.2d13a9d0abe26p-30,
     -0x1.3aeebb73c6f36p-29, 0x1.33afb892f3e95p-32, 0x1.79d676a7c8504p-31, -0x1.4458eca6a99a7p-35,
     -0x1.a7dd555952c1ap-34}};

/// The bits of 2 / pi, of which the first 32 lie before the point.
inline constexpr uint32_t twoOverPi[] =
    {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
     0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c,
     0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4,
     0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf,
     0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea,
     0x6bfb5fb1, 0x1f8d5d08, 0x56033046};

} // namespace weft::ir::tables
// clang-format on
