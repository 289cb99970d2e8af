#include "runtime/connectors/records/registry_stores.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <stdio.h>

#include "runtime/connectors/library.h"

#define FUNCTIONS(X) \
    X(d2i_PKCS12)    \
    X(PKCS12_parse)  \
    X(PKCS12_free)   \
    X(EVP_PKEY_free) X(X509_free) X(PEM_write_X509) X(OPENSSL_sk_pop) X(OPENSSL_sk_free)
RT_LIBRARY(crypto, FUNCTIONS, "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), "libssl3");

enum { LARGEST_STORE = 16 << 20, ASN1_SEQUENCE_TAG = 0x30 };

bool rt_read_store(RtIo *io, const RtRegistryStore *store, RtBuffer *bytes, bool *is_pkcs12)
{
    static const char jks_magic[] = "\xfe\xed\xfe\xed";
    const char *path = store->location.text;
    if (!rt_buffer_room(bytes, LARGEST_STORE))
        return rt_io_no_memory(io);
    FILE *file = fopen(path, "rbe");
    bytes->size = file ? fread(bytes->bytes, 1, LARGEST_STORE, file) : 0;
    bool is_read = (file && !ferror(file)) || rt_io_cannot(io, "read", path);
    if (file)
        fclose(file);
    *is_pkcs12 = bytes->size && *bytes->bytes == ASN1_SEQUENCE_TAG;
    if (bytes->size >= strlen(jks_magic) && memcmp(bytes->bytes, jks_magic, strlen(jks_magic)) == 0)
        return rt_io_fail(io,
                          "weir cannot read a JKS store; convert it with: keytool -importkeystore "
                          "-srckeystore %s -destkeystore STORE.p12 -deststoretype PKCS12",
                          path);
    return is_read && (bytes->size || rt_io_fail(io, "%s is empty", path));
}

static void put_certificate(FILE *out, X509 *certificate)
{
    if (certificate)
        crypto.PEM_write_X509(out, certificate);
    crypto.X509_free(certificate);
}

static bool put_certificates(FILE *out, const RtBuffer *der, const char *password)
{
    const unsigned char *bytes = (const unsigned char *)der->bytes;
    PKCS12 *store = crypto.d2i_PKCS12(NULL, &bytes, (long)der->size);
    EVP_PKEY *key = NULL;
    X509 *own = NULL;
    STACK_OF(X509) *others = NULL;
    bool is_open = store && crypto.PKCS12_parse(store, password, &key, &own, &others);
    put_certificate(out, own);
    for (X509 *other = NULL; (other = crypto.OPENSSL_sk_pop((OPENSSL_STACK *)others));)
        put_certificate(out, other);
    crypto.OPENSSL_sk_free((OPENSSL_STACK *)others);
    crypto.EVP_PKEY_free(key);
    crypto.PKCS12_free(store);
    return is_open;
}

bool rt_read_trust_store(RtIo *io, const RtRegistryStore *store, RtBuffer *pem)
{
    bool is_pkcs12 = false;
    if (!rt_read_store(io, store, pem, &is_pkcs12) ||
        (is_pkcs12 && !rt_library_load(&crypto_library, io)))
        return false;
    if (!is_pkcs12)
        return true;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool is_open = out && put_certificates(out, pem, store->password.text);
    pem->size = 0;
    pem->failed = !out || fclose(out) != 0;
    if (!pem->failed)
        rt_buffer_add(pem, text, size);
    free(text);
    if (pem->failed)
        return rt_io_no_memory(io);
    return (is_open && size) ||
           rt_io_fail(io, "cannot take certificates from %s as PKCS12; is its password right?",
                      store->location.text);
}
