import java.io.FileInputStream;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Properties;
import javax.mail.Message;
import javax.mail.Session;
import javax.mail.Transport;
import javax.mail.internet.MimeMessage;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Sends one mail by SMTP. The arguments are the port, `tls` or `ssl`, the authority's file, the key and the subject. */
public class JavaMail {
    public static void main(String[] words) throws Exception {
        Properties settings = new Properties();
        settings.put("mail.smtp.host", "localhost");
        settings.put("mail.smtp.localhost", "client.example");
        settings.put("mail.smtp.port", words[0]);
        settings.put(words[1].equals("ssl") ? "mail.smtp.ssl.enable" : "mail.smtp.starttls.required", "true");
        settings.put("mail.smtp.ssl.socketFactory", trusting(words[2]).getSocketFactory());
        settings.put("mail.smtp.ssl.checkserveridentity", "true");
        settings.put("mail.smtp.timeout", "10000");

        MimeMessage mail = new MimeMessage(Session.getInstance(settings));
        mail.setFrom("app@shop.example.com");
        mail.setRecipients(Message.RecipientType.TO, "ada@example.org");
        mail.setRecipients(Message.RecipientType.BCC, "hidden@example.org");
        mail.setSubject(words[4]);
        mail.setText(new String(System.in.readAllBytes(), StandardCharsets.UTF_8), "utf-8");
        Transport.send(mail, "any", words[3]);
    }

    static SSLContext trusting(String file) throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null);
        store.setCertificateEntry(
            "authority", CertificateFactory.getInstance("X.509").generateCertificate(new FileInputStream(file)));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
