import { render } from 'preact';
import { App } from './model/app';
import { Page } from './ui/Page';
import './ui/theme.css';
import './ui/page.css';
import './ui/timeline.css';
import './ui/panels/panels.css';
import './ui/panels/gauges.css';
import './ui/panels/views.css';

const app = new App();
render(<Page app={app} />, document.body);
app.start();
